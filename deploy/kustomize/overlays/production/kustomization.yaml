# Survives the loss of any one pod.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../default
  - autoscaler.yaml
  - disruption-budgets.yaml
  - network-policies.yaml
# The mutator's number is its HorizontalPodAutoscaler's, which an apply must not undo.
replicas:
  - {name: snug-watcher, count: 2}
  - {name: snug-recommender, count: 2}
  - {name: snug-scaler, count: 2}
  - {name: snug-quota, count: 2}
  - {name: snug-nats, count: 3}
configMapGenerator:
  - {name: snug-nats-config, namespace: snug-system, behavior: merge, files: [nats.conf]}
  - name: snug-settings
    namespace: snug-system
    behavior: merge
    literals:
      - "NATS_URL=tls://snug-nats-0.snug-nats.snug-system.svc:4222,\
        tls://snug-nats-1.snug-nats.snug-system.svc:4222,\
        tls://snug-nats-2.snug-nats.snug-system.svc:4222"
patches:
  - {path: spread.yaml, target: {kind: Deployment|StatefulSet}}
  - {path: nats-server.yaml}
