# Each case has a service spec and the complete pod spec expected from rendering it.

cpu sets only a request, and memory sets a limit:
  spec: {taskDefinition: {containerDefinitions: [{name: a, image: i, cpu: 512, memory: 256}]}}
  pod:
    containers: [{name: a, image: i, resources: {requests: {cpu: 500m, memory: 256Mi}, limits: {memory: 256Mi}}}]

CPU units round down to at least 1m, and 0 sets no request:
  spec:
    taskDefinition:
      containerDefinitions: [{name: a, image: i, cpu: 100}, {name: b, image: i, cpu: 1}, {name: c, image: i, cpu: 0}]
  pod:
    containers:
      - {name: a, image: i, resources: {requests: {cpu: 97m}}}
      - {name: b, image: i, resources: {requests: {cpu: 1m}}}
      - {name: c, image: i}

memoryReservation sets the memory request:
  spec:
    taskDefinition:
      containerDefinitions:
        - {name: a, image: i, memoryReservation: 512, memory: 1536}
        - {name: b, image: i, memoryReservation: 64}
  pod:
    containers:
      - {name: a, image: i, resources: {requests: {memory: 512Mi}, limits: {memory: 1536Mi}}}
      - {name: b, image: i, resources: {requests: {memory: 64Mi}}}

task-level cpu and memory set both requests and limits:
  spec: {taskDefinition: {cpu: .5 vCPU, memory: 2 gb, containerDefinitions: [{name: a, image: i}]}}
  pod:
    containers:
      - {name: a, image: i, resources: {requests: {cpu: 500m, memory: 2048Mi}, limits: {cpu: 500m, memory: 2048Mi}}}

task-level resources are distributed across containers, which keep their limits:
  spec:
    taskDefinition:
      cpu: 1024
      memory: "1024"
      containerDefinitions:
        - {name: a, image: i, cpu: 100, memoryReservation: 100, memory: 200}
        - {name: b, image: i, cpu: 300}
        - {name: c, image: i}
  pod:
    containers:
      - {name: a, image: i, resources: {requests: {cpu: 250m, memory: 200Mi}, limits: {cpu: 1000m, memory: 200Mi}}}
      - {name: b, image: i, resources: {requests: {cpu: 750m, memory: 824Mi}, limits: {cpu: 1000m, memory: 1024Mi}}}
      - {name: c, image: i, resources: {requests: {cpu: "0", memory: 0Mi}, limits: {cpu: 1000m, memory: 1024Mi}}}

GPU requirement maps to nvidia.com/gpu:
  spec: {taskDefinition: {containerDefinitions: [{name: a, image: i, resourceRequirements: [{type: GPU, value: 2}]}]}}
  pod:
    containers: [{name: a, image: i, resources: {requests: {nvidia.com/gpu: "2"}, limits: {nvidia.com/gpu: "2"}}}]

bridge mode reserves only explicit host ports:
  spec:
    taskDefinition:
      containerDefinitions:
        - name: a
          image: i
          portMappings:
            - {containerPort: 80, hostPort: 8080, name: http}
            - {containerPort: 80, hostPort: 8080, protocol: udp}
            - {containerPort: 81, hostPort: 0}
  pod:
    containers:
      - name: a
        image: i
        ports:
          - {containerPort: 80, hostPort: 8080, protocol: TCP, name: http}
          - {containerPort: 80, hostPort: 8080, protocol: UDP}
          - {containerPort: 81, protocol: TCP}

host mode reserves every port and uses cluster DNS:
  spec:
    taskDefinition: {networkMode: host, containerDefinitions: [{name: a, image: i, portMappings: [{containerPort: 80}]}]}
  pod:
    hostNetwork: true
    dnsPolicy: ClusterFirstWithHostNet
    containers: [{name: a, image: i, ports: [{containerPort: 80, hostPort: 80, protocol: TCP}]}]

awsvpc mode reserves no host port:
  spec:
    taskDefinition:
      networkMode: awsvpc
      containerDefinitions: [{name: a, image: i, portMappings: [{containerPort: 80, hostPort: 80}]}]
  pod:
    containers: [{name: a, image: i, ports: [{containerPort: 80, protocol: TCP}]}]

commands and environment variables are escaped to prevent expansion:
  spec:
    taskDefinition:
      containerDefinitions:
        - name: a
          image: i
          entryPoint: [sh, -c]
          command: [echo $(date) $$ $HOME]
          workingDirectory: /srv
          environment: [{name: A, value: $(B)}, {name: B}]
          user: "1000:2000"
          privileged: false
          readonlyRootFilesystem: true
  pod:
    containers:
      - name: a
        image: i
        command: [sh, -c]
        args: [echo $$(date) $$$ $HOME]
        workingDir: /srv
        env: [{name: A, value: $$(B)}, {name: B, value: ""}]
        securityContext: {runAsUser: 1000, runAsGroup: 2000, privileged: false, readOnlyRootFilesystem: true}

health check uses ECS defaults and applies only to essential containers:
  spec:
    taskDefinition:
      containerDefinitions:
        - {name: a, image: i, healthCheck: {command: [CMD-SHELL, check || exit 1]}}
        - {name: b, image: i, essential: false, healthCheck: {command: [CMD, check]}}
  pod:
    containers:
      - name: a
        image: i
        readinessProbe: &usual
          {exec: {command: [/bin/sh, -c, check || exit 1]}, periodSeconds: 30, timeoutSeconds: 5, failureThreshold: 3}
        livenessProbe: *usual
      - {name: b, image: i}

start period and grace period delay restarts:
  spec:
    healthCheckGracePeriodSeconds: 20
    taskDefinition:
      containerDefinitions:
        - {name: a, image: i, healthCheck: {command: [CMD, ok], interval: 10, timeout: 2, retries: 2, startPeriod: 60}}
  pod:
    containers:
      - name: a
        image: i
        readinessProbe: {exec: {command: [ok]}, periodSeconds: 10, timeoutSeconds: 2, failureThreshold: 2}
        livenessProbe:
          {exec: {command: [ok]}, periodSeconds: 10, timeoutSeconds: 2, failureThreshold: 2, initialDelaySeconds: 20}
        startupProbe: {exec: {command: [ok]}, periodSeconds: 5, timeoutSeconds: 2, failureThreshold: 17}

dependsOn orders init containers and sidecars:
  spec:
    taskDefinition:
      containerDefinitions:
        - name: app
          image: i
          dependsOn: [{containerName: migrate, condition: SUCCESS}, {containerName: log, condition: START}]
        - {name: migrate, image: i, essential: false, dependsOn: [{containerName: proxy, condition: HEALTHY}]}
        - name: proxy
          image: i
          essential: false
          healthCheck: {command: [CMD, ok]}
          portMappings: [{containerPort: 443, hostPort: 8443}]
        - {name: log, image: i}
  pod:
    initContainers:
      - name: proxy
        image: i
        restartPolicy: Always
        startupProbe: {exec: {command: [ok]}, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 19}
      - {name: migrate, image: i}
      - {name: log, image: i, restartPolicy: Always}
    containers: [{name: app, image: i, ports: [{containerPort: 443, hostPort: 8443, protocol: TCP}]}]

init container receives no share of task-level resources:
  spec:
    taskDefinition:
      cpu: 1 vCPU
      containerDefinitions:
        - {name: setup, image: i, cpu: 512, essential: false}
        - {name: app, image: i, dependsOn: [{containerName: setup, condition: COMPLETE}]}
  pod:
    initContainers: [{name: setup, image: i, resources: {requests: {cpu: "0"}, limits: {cpu: 1000m}}}]
    containers: [{name: app, image: i, resources: {requests: {cpu: 1000m}, limits: {cpu: 1000m}}}]

volumes use hostPath, emptyDir or the source in podTemplate:
  spec:
    taskDefinition:
      volumes: [{name: logs, host: {sourcePath: /var/log}}, {name: scratch, host: {}}, {name: keys}]
      containerDefinitions:
        - name: a
          image: i
          mountPoints:
            - {sourceVolume: logs, containerPath: /logs, readOnly: true}
            - {sourceVolume: config, containerPath: /etc/a}
    podTemplate:
      spec:
        volumes: [{name: keys, secret: {secretName: k}}, {name: config, configMap: {name: c}}]
        containers: [{name: a, volumeMounts: [{name: config, mountPath: /etc/a, subPath: a}]}]
  pod:
    volumes:
      - {name: logs, hostPath: {path: /var/log}}
      - {name: scratch, emptyDir: {}}
      - {name: keys, secret: {secretName: k}}
      - {name: config, configMap: {name: c}}
    containers:
      - name: a
        image: i
        volumeMounts: [{name: logs, mountPath: /logs, readOnly: true}, {name: config, mountPath: /etc/a, subPath: a}]

termination grace period is the maximum stopTimeout, including the default:
  spec:
    taskDefinition:
      pidMode: task
      ipcMode: host
      runtimePlatform: {cpuArchitecture: ARM64, operatingSystemFamily: LINUX}
      containerDefinitions: [{name: a, image: i, stopTimeout: 5}, {name: b, image: i}]
  pod:
    terminationGracePeriodSeconds: 30
    shareProcessNamespace: true
    hostIPC: true
    nodeSelector: {kubernetes.io/arch: arm64, kubernetes.io/os: linux}
    containers: [{name: a, image: i}, {name: b, image: i}]

podTemplate merges by key, and its init containers run first:
  spec:
    taskDefinition:
      runtimePlatform: {cpuArchitecture: X86_64}
      containerDefinitions:
        - {name: proxy, image: i}
        - name: app
          image: i
          cpu: 256
          user: 1000
          environment: [{name: A, value: "1"}]
          portMappings: [{containerPort: 80}]
          dependsOn: [{containerName: proxy, condition: START}]
    podTemplate:
      spec:
        nodeSelector: {pool: web}
        initContainers: [{name: first, image: j}, {name: second, image: j}]
        containers:
          - {name: extra, image: j}
          - {name: proxy, imagePullPolicy: Always}
          - name: app
            env: [{name: B, valueFrom: {secretKeyRef: {name: s, key: k}}}]
            ports: [{containerPort: 80, name: http}]
            resources: {limits: {cpu: "1"}}
            securityContext: {runAsNonRoot: true}
  pod:
    nodeSelector: {kubernetes.io/arch: amd64, pool: web}
    initContainers:
      - {name: first, image: j}
      - {name: second, image: j}
      - {name: proxy, image: i, restartPolicy: Always, imagePullPolicy: Always}
    containers:
      - name: app
        image: i
        env: [{name: A, value: "1"}, {name: B, valueFrom: {secretKeyRef: {name: s, key: k}}}]
        ports: [{containerPort: 80, protocol: TCP, name: http}]
        resources: {requests: {cpu: 250m}, limits: {cpu: "1"}}
        securityContext: {runAsUser: 1000, runAsNonRoot: true}
      - {name: extra, image: j}
