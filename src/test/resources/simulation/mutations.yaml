# The simulation's spec mutations, by group: each JSON pointer with its candidate values. Null removes the field.
# SpecMutationsTest fails if a field of the three resources is missing here. Some values are intentionally invalid.
rules:
  /placementStrategy: &chains
    - null
    - [{type: spread, field: "attribute:ecs.availability-zone"}, {type: binpack, field: memory}]
    - [{type: spread, field: "attribute:ecs.availability-zone"}, {type: spread, field: instanceId}]
    - [{type: spread, field: "attribute:ecs.availability-zone"}, {type: spread, field: "attribute:tier"}, {type: random}]
    - [{type: spread, field: "attribute:tier"}, {type: spread, field: "attribute:ecs.availability-zone"}]
    - [{type: spread, field: host}, {type: binpack, field: cpu}]
    - [{type: binpack, field: memory}]
    - [{type: binpack, field: cpu}, {type: spread, field: instanceId}]
    - [{type: random}]
  /placementConstraints:
    - null
    - null
    - [{type: distinctInstance}]
    - [{type: distinctInstance}, {type: memberOf, expression: "attribute:tier exists"}]
    - [{type: memberOf, expression: "attribute:tier == gold"}]
    - [{type: memberOf, expression: "attribute:tier !exists"}]
    - [{type: memberOf, expression: "attribute:ecs.availability-zone in [a, b]"}]
    - [{type: memberOf, expression: "ec2InstanceId =~ i-[ab].*"}]
    - [{type: memberOf, expression: "not(task:group == service:s0)"}]
    - [{type: memberOf, expression: "runningTasksCount < 3"}]
    - [{type: memberOf, expression: "attribute:tier = gold"}]
  /taskDefinition/placementConstraints:
    - null
    - [{type: memberOf, expression: "attribute:ecs.instance-type =~ [cm]5.*"}]
  /deploymentConfiguration/minimumHealthyPercent: [null, 0, 50, 75, 100]
  /deploymentConfiguration/maximumPercent: [null, 100, 125, 150, 200]
  /deploymentConfiguration/deploymentCircuitBreaker:
    [null, {enable: true}, {enable: true, rollback: true}, {enable: false, rollback: true}]
  /availabilityZoneRebalancing: [null, ENABLED, DISABLED]
  /strategyRebalancing: [null, ENABLED, ENABLED, ENABLED, DISABLED]
  /minReadySeconds: [null, 0, 10]
  /healthCheckGracePeriodSeconds: [null, 45]
  /progressDeadlineSeconds: [60, 300]
  /capacityProviderStrategy:
    - null
    - [{capacityProvider: gold, base: 1, weight: 1}, {capacityProvider: rest, weight: 2}]
    - [{capacityProvider: rest}]
  /spot:
    - null
    - &anySpot {fallbackAfterSeconds: 20, poolTimeoutSeconds: 30}
    - &rankedSpot
      instanceTypes: [{name: c5, maxPrice: 1}, {name: m5, selectionFactor: 0.7}, {name: r5, maxPrice: 0.5}]
      fallbackAfterSeconds: 20
      poolTimeoutSeconds: 30
    - {instanceTypes: [{name: c5, maxPrice: 0.5}, {name: r5}], fallback: WAIT, poolTimeoutSeconds: 60}
    - {instanceTypes: [{name: m5, maxPrice: 1}], onDemandBase: 1, fallbackAfterSeconds: 0, poolTimeoutSeconds: 30}
    - &splitSpot
      enabled: true
      market: other
      instanceTypes: [{name: c5, selectionFactor: 0.7, maxPrice: 1}, {name: m5}]
      onDemandBase: 0
      onDemandPercentage: 50
      fallback: ON_DEMAND
      fallbackAfterSeconds: 20
      poolTimeoutSeconds: 60
    - {enabled: false}

count:
  /desiredCount: [0, 1, 2, 3, 4, 5, 6, 7, 8]

# An image named "broken" never becomes ready.
image:
  /taskDefinition/containerDefinitions/0/image: [v1, v2, v3, broken]

requirements:
  /taskDefinition/containerDefinitions/0/cpu: [null, 128, 1536]
  /taskDefinition/containerDefinitions/0/memory: [512, 1024, 2048]
  /taskDefinition/containerDefinitions/0/memoryReservation: [null, 256]
  /taskDefinition/containerDefinitions/0/portMappings:
    [null, [{containerPort: 80}], [{name: http, containerPort: 80, hostPort: 80, protocol: tcp}]]
  /taskDefinition/containerDefinitions/0/resourceRequirements: [null, [{type: GPU, value: "1"}]]
  /taskDefinition/containerDefinitions/0/healthCheck:
    [null, {command: [CMD, "true"], interval: 5, timeout: 2, retries: 2, startPeriod: 30}]
  /taskDefinition/cpu: [null, "2048"]
  /taskDefinition/memory: [null, "2304"]
  /taskDefinition/networkMode: [null, awsvpc, bridge, host]
  /taskDefinition/runtimePlatform: [null, {cpuArchitecture: X86_64, operatingSystemFamily: LINUX}]
  /podTemplate/spec/nodeSelector: [null, {tier: gold}]
  /podTemplate/spec/tolerations: [null, [{key: dedicated, operator: Exists}], [{operator: Exists}]]
  /podTemplate/spec/schedulerName: [null, other]
  /podTemplate/spec/topologySpreadConstraints:
    - null
    - - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule,
         labelSelector: {}, matchLabelKeys: [ecslike.io/service]}
    - - {maxSkew: 2, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule,
         labelSelector: {}, matchLabelKeys: [ecslike.io/revision], nodeTaintsPolicy: Honor}
  /podTemplate/spec/affinity:
    - null
    - nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [matchExpressions: [{key: topology.kubernetes.io/zone, operator: NotIn, values: [a]}]]
    - podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {ecslike.io/service: s0}}}
    - podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {ecslike.io/service: s0}}}
    - podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: topology.kubernetes.io/zone, labelSelector: {}, matchLabelKeys: [ecslike.io/service]}

process:
  /taskDefinition/containerDefinitions:
    - - {name: app, image: v1, memory: 512, essential: true, dependsOn: [{containerName: setup, condition: SUCCESS}],
         mountPoints: [{sourceVolume: data, containerPath: /data, readOnly: true}]}
      - {name: setup, image: v1, memory: 1024, essential: false}
  /taskDefinition/containerDefinitions/0/name: [app, web]
  /taskDefinition/containerDefinitions/0/entryPoint: [null, [sh, -c]]
  /taskDefinition/containerDefinitions/0/command: [null, [serve]]
  /taskDefinition/containerDefinitions/0/environment: [null, [{name: MODE, value: fast}]]
  /taskDefinition/containerDefinitions/0/workingDirectory: [null, /srv]
  /taskDefinition/containerDefinitions/0/user: [null, "1000"]
  /taskDefinition/containerDefinitions/0/privileged: [null, true]
  /taskDefinition/containerDefinitions/0/readonlyRootFilesystem: [null, true]
  /taskDefinition/containerDefinitions/0/stopTimeout: [null, 5]
  /taskDefinition/volumes: [[{name: data}], [{name: data, host: {sourcePath: /data}}]]
  /taskDefinition/pidMode: [null, task]
  /taskDefinition/ipcMode: [null, host]
  /podTemplate/metadata/annotations: [null, {ecslike.io/restarted-at: now}]

# The field is immutable, so it is set only when a service is created.
creation:
  /schedulingStrategy: [null, null, REPLICA, DAEMON]

policy:
  /priority: [null, 10]
  /namespaceSelector:
    - null
    - {matchLabels: {stage: prod}}
    - {matchExpressions: [{key: stage, operator: NotIn, values: [prod]}]}
  /defaults/placementStrategy: *chains
  /defaults/deploymentConfiguration:
    - null
    - {minimumHealthyPercent: 50, maximumPercent: 100}
    - {maximumPercent: 150, deploymentCircuitBreaker: {enable: true, rollback: true}}
  /defaults/availabilityZoneRebalancing: [null, DISABLED]
  /defaults/strategyRebalancing: [null, ENABLED]
  /defaults/spot: [null, *anySpot, *rankedSpot, *splitSpot]
  /requiredConstraints:
    - null
    - [{type: distinctInstance}]
    - [{type: memberOf, expression: "attribute:tier == gold"}]
    - [{type: memberOf, expression: "attribute:ecs.availability-zone != c"}]
    - [{type: memberOf, expression: "attribute:tier == (gold"}]
  /attributes: [null, {tier: example.com/tier}]
  /capacityProviders:
    - null
    - [{name: gold, expression: "attribute:tier == gold"}, {name: rest, expression: "attribute:tier !exists"}]
  /moves: [null, {maxConcurrent: 1, minTaskAgeSeconds: 0}, {maxConcurrent: 2, minTaskAgeSeconds: 30}, {minTaskAgeSeconds: 90}]

market:
  /prices: [null, [{instanceType: c5, zone: a, price: 0.2}, {instanceType: m5, zone: b, price: 0.9}]]
  /ec2: [null, {region: eu-west-1, refreshSeconds: 60}]
