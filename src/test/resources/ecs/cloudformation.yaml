Parameters:
  Name: {Type: String, Default: shop}
  Stage: {Type: String, Default: production}
  Tag: {Type: String, Default: "1.4"}
Mappings:
  Sizes:
    production: {Count: 3}
    test: {Count: 1}
Conditions:
  IsTest: !Equals [!Ref Stage, test]
Resources:
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      Family: !Ref Name
      NetworkMode: awsvpc
      Cpu: 512
      Memory: !Select [1, !Split [",", "512,1024"]]
      TaskRoleArn: !Join [":", [arn, aws, iam, "", "111122223333", !Sub "role/${Name}"]]
      ContainerDefinitions:
        - Name: web
          Image: !Sub example.com/shop:${Tag}
          Cpu: "256"
          Memory: 512
          PortMappings:
            - ContainerPort: 8080
          Environment:
            - {Name: WORKERS, Value: 4}
            - !If [IsTest, {Name: DEBUG, Value: "1"}, !Ref "AWS::NoValue"]
          Secrets:
            - {Name: DB_PASSWORD, ValueFrom: /shop/db-password}
  Targets:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      Protocol: HTTP
      TargetType: ip
      HealthCheckPath: /healthz
      HealthCheckIntervalSeconds: 10
      UnhealthyThresholdCount: 2
  Service:
    Type: AWS::ECS::Service
    Properties:
      ServiceName: !Ref Name
      TaskDefinition: !Ref Task
      DesiredCount: !FindInMap [Sizes, !Ref Stage, Count]
      PlacementStrategies:
        - {Type: spread, Field: "attribute:ecs.availability-zone"}
        - {Type: binpack, Field: MEMORY}
      PlacementConstraints:
        - Type: distinctInstance
      DeploymentConfiguration:
        MinimumHealthyPercent: 50
        MaximumPercent: 200
        DeploymentCircuitBreaker: {Enable: true, Rollback: "true"}
      LoadBalancers:
        - {ContainerName: web, ContainerPort: 8080, TargetGroupArn: !Ref Targets}
  Debugger:
    Type: AWS::ECS::Service
    Condition: IsTest
    Properties:
      ServiceName: debugger
      TaskDefinition: !Ref Task
