family: Billing_API
cpu: 1 vCPU
memory: 2 GB
pidMode: task
runtimePlatform: {cpuArchitecture: ARM64, operatingSystemFamily: LINUX}
ephemeralStorage: {sizeInGiB: 25}
placementConstraints: [{type: memberOf, expression: "attribute:ecs.instance-type =~ m7g.*"}]
volumes:
  - {name: Host_Logs, host: {sourcePath: /var/log}}
  - {name: scratch}
  - {name: uploads, efsVolumeConfiguration: {fileSystemId: fs-0123, rootDirectory: /uploads}}
  - {name: cache, dockerVolumeConfiguration: {scope: task, driver: local}}
  - {name: disk, configuredAtLaunch: true}
containerDefinitions:
  - name: App
    image: example.com/billing:2
    memoryReservation: 256
    user: "1000:root"
    readonlyRootFilesystem: true
    entryPoint: [sh, -c]
    command: ["exec billing --port $PORT"]
    workingDirectory: /srv
    portMappings:
      - {containerPort: 8080, hostPort: 80, name: app-8080-tcp-http-port}
      - {containerPort: 8125, hostPort: 0, protocol: udp}
      - {containerPortRange: 9000-9010}
    environment: [{name: PORT, value: "8080"}, {name: EMPTY, value: ""}, {name: TOKEN, value: plain}]
    secrets: [{name: TOKEN, valueFrom: /billing/token}]
    environmentFiles: [{type: s3, value: "arn:aws:s3:::settings/billing.env"}]
    repositoryCredentials: {credentialsParameter: "arn:aws:secretsmanager:eu-west-1:111122223333:secret:registry"}
    healthCheck: {command: [CMD-SHELL, "curl -f localhost:8080"], interval: 10, startPeriod: 20}
    dependsOn: [{containerName: migrate_db, condition: SUCCESS}, {containerName: cache, condition: START}]
    links: ["cache:redis"]
    extraHosts: [{hostname: ledger.internal, ipAddress: 10.0.0.9}]
    dnsServers: [10.0.0.2]
    dnsSearchDomains: [internal]
    hostname: billing
    dockerLabels: {Team: payments, "bad key!": x}
    dockerSecurityOptions: [no-new-privileges]
    systemControls: [{namespace: net.core.somaxconn, value: "1024"}]
    ulimits: [{name: nofile, softLimit: 1024, hardLimit: 4096}]
    linuxParameters:
      capabilities: {add: [NET_BIND_SERVICE], drop: [ALL]}
      sharedMemorySize: 64
      tmpfs: [{containerPath: /tmp, size: 32, mountOptions: [noexec]}]
      swappiness: 0
    mountPoints:
      - {sourceVolume: Host_Logs, containerPath: /logs}
      - {sourceVolume: uploads, containerPath: /uploads}
      - {sourceVolume: disk, containerPath: /data}
  - name: migrate_db
    image: example.com/billing:2
    essential: false
    user: app
    secrets: [{name: TOKEN, valueFrom: /billing/admin-token}]
    volumesFrom: [{sourceContainer: App, readOnly: true}]
  - name: cache
    image: redis:7
    memory: 128
    stopTimeout: 100
    portMappings: [{containerPort: 6379, name: redis}]
    resourceRequirements: [{type: GPU, value: "1"}]
    fieldOfTheFuture: 1
---
serviceName: Billing_API
taskDefinition: Billing_API
desiredCount: "4"
healthCheckGracePeriodSeconds: 45
availabilityZoneRebalancing: DISABLED
deploymentController: {type: CODE_DEPLOY}
capacityProviderStrategy:
  - {capacityProvider: FARGATE, base: 2, weight: 1}
  - {capacityProvider: FARGATE_SPOT, weight: 3}
loadBalancers: [{loadBalancerName: classic, containerName: App, containerPort: 8080}]
serviceConnectConfiguration:
  enabled: true
  services: [{portName: redis, clientAliases: [{port: 6000, dnsName: redis}]}]
volumeConfigurations: [{name: disk, managedEBSVolume: {sizeInGiB: 10}}]
