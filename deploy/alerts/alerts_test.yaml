rule_files: [alerts.yaml]
tests:
  - name: the alert fires for as long as the stop lasts
    interval: 1m
    input_series:
      - {series: snug_shrinking_stopped_until_timestamp_seconds, values: 0 600x20}
    alert_rule_test:
      - {alertname: SnugShrinkingStopped, eval_time: 0m}
      - alertname: SnugShrinkingStopped
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Shrinks were undone in several workloads, so Snug has stopped shrinking.
              description: kubectl get sizingrecords --all-namespaces shows which, and why.
      - {alertname: SnugShrinkingStopped, eval_time: 11m}
  - name: one namespace is stopped
    interval: 1m
    input_series:
      - {series: 'snug_namespace_shrinking_stopped_until_timestamp_seconds{namespace="shop"}', values: 600x20}
    alert_rule_test:
      - alertname: SnugShrinkingStoppedInNamespace
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop}
            exp_annotations:
              summary: Shrinks were undone in several of a namespace's workloads, so Snug has stopped shrinking there.
              description: kubectl get sizingrecords -n shop shows which, and why.
      - {alertname: SnugShrinkingStoppedInNamespace, eval_time: 11m}
  - name: the last service goes away
    interval: 1m
    input_series:
      - {series: 'snug_build_info{job="snug-scaler"}', values: 1x5 stale}
    alert_rule_test:
      - {alertname: SnugAbsent, eval_time: 20m}
      - alertname: SnugAbsent
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Prometheus scrapes no service of Snug.
              description: kubectl get pods --namespace snug-system shows whether any runs.
  - name: one replica is enough, and a service that is gone counts
    interval: 1m
    input_series:
      - {series: 'snug_ready{job="snug-scaler",instance="a"}', values: 1x5 stale}
      - {series: 'snug_ready{job="snug-quota",instance="a"}', values: 0x20}
      - {series: 'snug_ready{job="snug-quota",instance="b"}', values: 1x20}
    alert_rule_test:
      - {alertname: SnugServiceDown, eval_time: 10m}
      - alertname: SnugServiceDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, job: snug-scaler}
            exp_annotations:
              summary: snug-scaler has no ready replica.
              description: Its log, and /readyz, say why.
  - name: one kind is enough
    interval: 1m
    input_series:
      - {series: 'snug_bus_in_sync{job="snug-mutator",kind="pods"}', values: 1x5 0x20}
      - {series: 'snug_bus_in_sync{job="snug-mutator",kind="nodes"}', values: 1x25}
    alert_rule_test:
      - {alertname: SnugOutOfSync, eval_time: 10m}
      - alertname: SnugOutOfSync
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: snug-mutator}
            exp_annotations:
              summary: A replica of snug-mutator has no fresh view of the cluster.
              description: snug_bus_in_sync names the kinds.
  - name: a replica's share is not taken over
    interval: 1m
    input_series:
      - {series: 'snug_claims_held{job="snug-scaler",instance="a"}', values: 30x25}
      - {series: 'snug_claims_held{job="snug-scaler",instance="b"}', values: 34x5 0x20}
      - {series: 'snug_claims_held{job="snug-watcher"}', values: 20x25}
    alert_rule_test:
      - {alertname: SnugPartitionsUnclaimed, eval_time: 10m}
      - alertname: SnugPartitionsUnclaimed
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: snug-scaler}
            exp_annotations:
              summary: Some namespaces have no replica of snug-scaler.
              description: kubectl get leases --namespace snug-system shows the replicas.
  - name: a burst is no backlog
    interval: 1m
    input_series:
      - {series: 'snug_queue_depth{job="snug-scaler",queue="pods"}', values: 5000x9 0 500x30}
    alert_rule_test:
      - {alertname: SnugQueueBacklog, eval_time: 25m}
      - alertname: SnugQueueBacklog
        eval_time: 27m
        exp_alerts:
          - exp_labels: {severity: warning, job: snug-scaler, queue: pods}
            exp_annotations:
              summary: The queue pods of snug-scaler does not drain.
              description: It needs more replicas, or a higher --kube-api-qps.
  - name: conflicts are no errors
    interval: 1m
    input_series:
      - {series: 'snug_api_requests_total{job="snug-scaler",code="200"}', values: 0+10x30}
      - {series: 'snug_api_requests_total{job="snug-scaler",code="403"}', values: 0x10 10+10x20}
      - {series: 'snug_api_requests_total{job="snug-quota",code="409"}', values: 0+10x30}
    alert_rule_test:
      - {alertname: SnugApiErrors, eval_time: 19m}
      - alertname: SnugApiErrors
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, job: snug-scaler}
            exp_annotations:
              summary: Over a tenth of the API calls of snug-scaler fail.
              description: snug_api_requests_total has the codes.
  - name: no poll has ever worked
    interval: 1m
    input_series:
      - {series: 'snug_usage_polls_total{result="error"}', values: 0+1x20}
    alert_rule_test:
      - {alertname: SnugNoUsage, eval_time: 5m}
      - alertname: SnugNoUsage
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Snug gets no usage, so its advice stands still.
              description: The watcher's log says why the polls fail.
  - name: reviews begin to take longer
    interval: 1m
    input_series:
      - {series: 'snug_admission_seconds_bucket{le="0.3"}', values: 0+10x10 100x20}
      - {series: 'snug_admission_seconds_bucket{le="1"}', values: 0+10x30}
      - {series: 'snug_admission_seconds_bucket{le="+Inf"}', values: 0+10x30}
    alert_rule_test:
      - {alertname: SnugAdmissionSlow, eval_time: 19m}
      - alertname: SnugAdmissionSlow
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The webhook is slow, and at 2 s pods are admitted unsized.
              description: It needs more CPU or more replicas.
  - name: a replica that has no certificate yet does not count
    interval: 1m
    input_series:
      - {series: 'snug_certificate_expiry_timestamp_seconds{instance="a"}', values: 2592600x20}
      - {series: 'snug_certificate_expiry_timestamp_seconds{instance="b"}', values: 0x20}
    alert_rule_test:
      - {alertname: SnugCertificateExpiring, eval_time: 9m}
      - alertname: SnugCertificateExpiring
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The webhook's certificate expires within 30 days.
              description: The mutator should have replaced it; its log says why it has not.
  - name: an ordinary wake-up is quicker
    interval: 1m
    input_series:
      - {series: 'snug_starved_pods', values: 0 1 0 0 1x20}
    alert_rule_test:
      - {alertname: SnugPodsStarved, eval_time: 8m}
      - alertname: SnugPodsStarved
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Pods need a larger size, and cannot get it.
              description: kubectl snug report -A lists them with the cause.
