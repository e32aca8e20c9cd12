# The platform team owns these labels, because they select the policies that apply to a namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {tier: production}
---
apiVersion: v1
kind: Namespace
metadata:
  name: reports
  labels: {tier: batch}
