groups:
  - name: snug
    rules:
      - alert: SnugShrinkingStopped
        expr: max(snug_shrinking_stopped_until_timestamp_seconds) > time()
        labels: {severity: warning}
        annotations:
          summary: Shrinks were undone in several workloads, so Snug has stopped shrinking.
          description: kubectl get sizingrecords --all-namespaces shows which, and why.
