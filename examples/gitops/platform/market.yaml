# Example prices. To fetch prices from EC2, replace them with "ec2: {region: us-east-1}".
apiVersion: ecslike.io/v1alpha1
kind: SpotMarket
metadata:
  name: default
spec:
  prices:
    - {instanceType: m6i.xlarge, zone: us-east-1a, price: 0.075}
    - {instanceType: m6i.xlarge, zone: us-east-1b, price: 0.068}
    - {instanceType: m7i.xlarge, zone: us-east-1a, price: 0.072}
