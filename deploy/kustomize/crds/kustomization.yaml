apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - elasticquotas.scheduling.x-k8s.io.yaml
  - verticalpodautoscalers.autoscaling.k8s.io.yaml
