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
