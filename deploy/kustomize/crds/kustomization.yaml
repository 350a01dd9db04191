apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - elasticquotas.scheduling.x-k8s.io.yaml
  - katalystverticalpodautoscalers.autoscaling.katalyst.kubewharf.io.yaml
  - recommendationscalefactors.autoscale.scale.shikanon.com.yaml
  - simpleautoscalers.autoscale.scale.shikanon.com.yaml
  - sizingrecords.snug.dev.yaml
  - usagehistories.snug.dev.yaml
  - verticalpodautoscalercheckpoints.autoscaling.k8s.io.yaml
  - verticalpodautoscalerrecommendations.autoscaling.katalyst.kubewharf.io.yaml
  - verticalpodautoscalers.autoscaling.k8s.io.yaml
