# Serves VerticalPodAutoscalers. Each other API is a component.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - policies
  - nats
  - watcher
  - recommender
  - scaler
  - mutator
  - quota
configMapGenerator:
  # Read by the arguments in common/pod.yaml. A change rolls the services.
  - name: snug-settings
    namespace: snug-system
    literals:
      - NATS_URL=tls://snug-nats-0.snug-nats.snug-system.svc:4222
      - API_ELASTICQUOTA=
      - API_KATALYST=
      - API_SIMPLESCALE=
      - API_ZEROPOD=
