# For `promtool test rules`.
rule_files: [../../../../helm/ecslike/files/alerts.yaml]
tests:
  - name: a healthy cluster with a standby fires no alert
    interval: 1m
    input_series:
      - {series: 'ecslike_leader{pod="a"}', values: 1x90}
      - {series: 'ecslike_leader{pod="b"}', values: 0x90}
      - {series: 'ecslike_tasks{namespace="shop",service="web",state="desired"}', values: 3x90}
      - {series: 'ecslike_tasks{namespace="shop",service="web",state="healthy"}', values: 3x90}
      - {series: 'ecslike_tasks{namespace="shop",service="idle",state="desired"}', values: 0x90}
      - {series: 'ecslike_tasks{namespace="shop",service="idle",state="healthy"}', values: 0x90}
      - {series: 'ecslike_waiting_tasks{namespace="shop",service="web",reason="memory"}', values: 0x90}
      - {series: 'ecslike_service_stalled{namespace="shop",service="web"}', values: 0x90}
      - {series: 'ecslike_zone_skew{namespace="shop",service="web"}', values: 1x90}
      - {series: 'ecslike_price_age_seconds{market="default"}', values: 300x90}
      - {series: 'ecslike_evictions_total{answer="held"}', values: 0+1x90}
      - {series: 'ecslike_evictions_total{answer="failed_open"}', values: 2x90}
      # An API server restart interrupts the watches and fails some writes for a few minutes.
      - {series: 'ecslike_watch_healthy{pod="a",resource="pods"}', values: 1x70 0x2 1x16}
      - {series: 'ecslike_reconcile_errors_total{reason="StatusWriteFailed"}', values: 0x70 9x19}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 73m, exp_samples: []}
      - {expr: ALERTS, eval_time: 80m, exp_samples: []}

  - name: each failure fires its own alert
    interval: 1m
    input_series:
      - {series: 'ecslike_leader{pod="b"}', values: 0x90}
      - {series: 'ecslike_tasks{namespace="shop",service="down",state="desired"}', values: 3x90}
      - {series: 'ecslike_tasks{namespace="shop",service="down",state="healthy"}', values: 0x90}
      - {series: 'ecslike_tasks{namespace="shop",service="short",state="desired"}', values: 3x90}
      - {series: 'ecslike_tasks{namespace="shop",service="short",state="healthy"}', values: 2x90}
      - {series: 'ecslike_waiting_tasks{namespace="shop",service="short",reason="memory"}', values: 1x74 0x15}
      - {series: 'ecslike_waiting_tasks{namespace="shop",service="short",reason="cpu"}', values: 0x74 1x15}
      - {series: 'ecslike_service_stalled{namespace="shop",service="bad"}', values: 1x90}
      - {series: 'ecslike_zone_skew{namespace="shop",service="skewed"}', values: 2x90}
      - {series: 'ecslike_price_age_seconds{market="default"}', values: 0+60x90}
      - {series: 'ecslike_evictions_total{answer="failed_open"}', values: 0x74 1x15}
      - {series: 'ecslike_watch_healthy{pod="a",resource="daemonsets"}', values: 1x90}
      - {series: 'ecslike_watch_healthy{pod="b",resource="daemonsets"}', values: 1x70 0x19}
      - {series: 'ecslike_reconcile_errors_total{reason="RevisionWriteFailed"}', values: 0+12x90}
    promql_expr_test:
      - expr: count by (alertname, service) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - {labels: '{alertname="EcslikeNoLeader"}', value: 1}
          - {labels: '{alertname="EcslikeServiceDown",service="down"}', value: 1}
          - {labels: '{alertname="EcslikeServiceDegraded",service="short"}', value: 1}
          - {labels: '{alertname="EcslikeTasksWaiting",service="short"}', value: 1}
          - {labels: '{alertname="EcslikeServiceStalled",service="bad"}', value: 1}
          - {labels: '{alertname="EcslikeZonesSkewed",service="skewed"}', value: 1}
          - {labels: '{alertname="EcslikePricesStale"}', value: 1}
          - {labels: '{alertname="EcslikeEvictionsUnheld"}', value: 1}
          - {labels: '{alertname="EcslikeWatchDown"}', value: 1}
          - {labels: '{alertname="EcslikeReconcileErrors"}', value: 1}

  - name: an operator that is not scraped at all has no leader
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="EcslikeNoLeader"}', value: 1}
