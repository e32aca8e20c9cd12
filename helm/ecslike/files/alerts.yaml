groups:
  - name: ecslike
    rules:
      - alert: EcslikeNoLeader
        expr: absent(ecslike_leader == 1)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No ecslike replica is the leader, so lost tasks are not replaced.
          description: Read the operator's log. Running tasks are not affected.
      - alert: EcslikeWatchDown
        expr: min by (resource) (ecslike_watch_healthy) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "An ecslike replica cannot watch {{ $labels.resource }}, so it cannot place or replace tasks."
          description: Read the operator's log, and check its RBAC permissions. Running tasks are not affected.
      - alert: EcslikeReconcileErrors
        expr: sum by (reason) (rate(ecslike_reconcile_errors_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Reconciles of services keep failing with {{ $labels.reason }}."
          description: Read the ReconcileError condition of the services, and the operator's log.
      - alert: EcslikeServiceDown
        expr: |
          max by (namespace, service) (ecslike_tasks{state="healthy"}) == 0
            and max by (namespace, service) (ecslike_tasks{state="desired"}) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.service }} has no healthy task."
          description: "Run: kubectl -n {{ $labels.namespace }} describe ecs {{ $labels.service }}"
      - alert: EcslikeServiceDegraded
        expr: |
          0 < max by (namespace, service) (ecslike_tasks{state="healthy"})
            < max by (namespace, service) (ecslike_tasks{state="desired"})
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.service }} has fewer healthy tasks than desired."
          description: "Run: kubectl -n {{ $labels.namespace }} describe ecs {{ $labels.service }}"
      - alert: EcslikeServiceStalled
        expr: max by (namespace, service) (ecslike_service_stalled) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.service }} has an invalid spec, exceeded its progress deadline or was rolled back."
          description: "Run: kubectl -n {{ $labels.namespace }} describe ecs {{ $labels.service }}"
      - alert: EcslikeTasksWaiting
        # Summed over the reasons, so that a change of reason does not reset the pending period.
        expr: sum by (namespace, service) (max by (namespace, service, reason) (ecslike_waiting_tasks)) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Tasks of {{ $labels.namespace }}/{{ $labels.service }} fit on no node."
          description: "Run: ecslike explain -n {{ $labels.namespace }} {{ $labels.service }}"
      - alert: EcslikeZonesSkewed
        expr: max by (namespace, service) (ecslike_zone_skew) > 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "The zones of {{ $labels.namespace }}/{{ $labels.service }} differ by more than one task."
          description: A zone may lack capacity, or a policy may have paused moves.
      - alert: EcslikePricesStale
        expr: min by (market) (ecslike_price_age_seconds) > 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The prices of SpotMarket {{ $labels.market }} are over an hour old."
          description: "Run: kubectl describe spotmarket {{ $labels.market }}"
      - alert: EcslikeEvictionsUnheld
        expr: sum(increase(ecslike_evictions_total{answer="failed_open"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Evictions were allowed because the webhook failed or timed out.
          description: Tasks may have stopped before their replacements were healthy. Read the operator's log.
