apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: verticalpodautoscalerrecommendations.autoscaling.katalyst.kubewharf.io
spec:
  group: autoscaling.katalyst.kubewharf.io
  scope: Namespaced
  names:
    kind: VerticalPodAutoscalerRecommendation
    plural: verticalpodautoscalerrecommendations
    singular: verticalpodautoscalerrecommendation
    shortNames: [vparec]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: VPA, type: string, jsonPath: ".metadata.ownerReferences[0].name"}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Proposes sizes to the KatalystVerticalPodAutoscaler that owns it.
          type: object
          properties:
            spec:
              type: object
              properties:
                containerRecommendations: &containers
                  type: array
                  items:
                    type: object
                    required: [containerName]
                    properties:
                      containerName: {type: string}
                      requests: &side
                        type: object
                        properties:
                          resources:
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                              pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                      limits: *side
                podRecommendations: &pods
                  type: array
                  items:
                    type: object
                    required: [podName]
                    properties:
                      podName: {type: string}
                      containerRecommendations: *containers
            status:
              description: What the VPA has made of the spec.
              type: object
              properties:
                containerRecommendations: *containers
                podRecommendations: *pods
                conditions:
                  type: array
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
