apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - elasticquotas.scheduling.x-k8s.io.yaml
  - katalystverticalpodautoscalers.autoscaling.katalyst.kubewharf.io.yaml
  - recommendationscalefactors.autoscale.scale.shikanon.com.yaml
  - simpleautoscalers.autoscale.scale.shikanon.com.yaml
  - sizinglogs.snug.dev.yaml
  - sizingrecords.snug.dev.yaml
  - usagehistories.snug.dev.yaml
  - verticalpodautoscalercheckpoints.autoscaling.k8s.io.yaml
  - verticalpodautoscalerrecommendations.autoscaling.katalyst.kubewharf.io.yaml
  - verticalpodautoscalers.autoscaling.k8s.io.yaml
# Deleting a CRD deletes every object of its kind, so no tool may prune one.
commonAnnotations:
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
  helm.sh/resource-policy: keep
  kustomize.toolkit.fluxcd.io/prune: disabled
patches:
  # The others may belong to an upstream project. These can be updated with Snug.
  - target: {name: .*\.snug\.dev}
    patch: '[{"op": "add", "path": "/metadata/labels", "value": {"app.kubernetes.io/name": "snug"}}]'
