# After a change, tools/dev generate updates the PrometheusRule. docs/monitoring.md has the runbook.
groups:
  - name: snug
    rules:
      - alert: SnugAbsent
        expr: absent(snug_build_info)
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Prometheus scrapes no service of Snug.
          description: kubectl get pods --namespace snug-system shows whether any runs.
      - alert: SnugServiceDown
        expr: max by (job) (max_over_time(snug_ready[1d])) unless max by (job) (snug_ready) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has no ready replica."
          description: Its log, and /readyz, say why.
      - alert: SnugOutOfSync
        expr: min by (job) (snug_bus_in_sync) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A replica of {{ $labels.job }} has no fresh view of the cluster.
          description: snug_bus_in_sync names the kinds.
      - alert: SnugPartitionsUnclaimed
        expr: sum by (job) (snug_claims_held{job!="snug-watcher"}) < 64
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Some namespaces have no replica of {{ $labels.job }}.
          description: kubectl get leases --namespace snug-system shows the replicas.
      - alert: SnugQueueBacklog
        expr: max by (job, queue) (snug_queue_depth) > 100
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The queue {{ $labels.queue }} of {{ $labels.job }} does not drain.
          description: It needs more replicas, or a higher --kube-api-qps.
      - alert: SnugApiErrors
        expr: |
          sum by (job) (rate(snug_api_requests_total{code=~"0|401|403|429|5.."}[5m]))
          / sum by (job) (rate(snug_api_requests_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of the API calls of {{ $labels.job }} fail.
          description: snug_api_requests_total has the codes.
      - alert: SnugNoUsage
        expr: |
          sum(increase(snug_usage_polls_total[10m])) > 0
          unless sum(increase(snug_usage_polls_total{result="ok"}[10m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Snug gets no usage, so its advice stands still.
          description: The watcher's log says why the polls fail.
      - alert: SnugAdmissionSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(snug_admission_seconds_bucket[5m]))) > 0.3
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The webhook is slow, and at 2 s pods are admitted unsized.
          description: It needs more CPU or more replicas.
      - alert: SnugCertificateExpiring
        expr: min(snug_certificate_expiry_timestamp_seconds > 0) - time() < 30 * 86400
        labels: {severity: warning}
        annotations:
          summary: The webhook's certificate expires within 30 days.
          description: The mutator should have replaced it; its log says why it has not.
      - alert: SnugPodsStarved
        expr: sum(snug_starved_pods) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Pods need a larger size, and cannot get it.
          description: kubectl snug report -A lists them with the cause.
      - alert: SnugShrinkingStopped
        expr: max(snug_shrinking_stopped_until_timestamp_seconds) > time()
        labels: {severity: warning}
        annotations:
          summary: Shrinks were undone in several workloads, so Snug has stopped shrinking.
          description: kubectl get sizingrecords --all-namespaces shows which, and why.
      - alert: SnugShrinkingStoppedInNamespace
        expr: max by (namespace) (snug_namespace_shrinking_stopped_until_timestamp_seconds) > time()
        labels: {severity: warning}
        annotations:
          summary: Shrinks were undone in several of a namespace's workloads, so Snug has stopped shrinking there.
          description: kubectl get sizingrecords -n {{ $labels.namespace }} shows which, and why.
