# Stores v1alpha1. Upstream's definition stores v1alpha2 without conversion, and so drops fields.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: katalystverticalpodautoscalers.autoscaling.katalyst.kubewharf.io
spec:
  group: autoscaling.katalyst.kubewharf.io
  scope: Namespaced
  names:
    kind: KatalystVerticalPodAutoscaler
    plural: katalystverticalpodautoscalers
    singular: katalystverticalpodautoscaler
    shortNames: [kvpa]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Target, type: string, jsonPath: .spec.targetRef.name}
        - {name: Strategy, type: string, jsonPath: .spec.updatePolicy.podUpdatingStrategy}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Applies a recommendation's requests and limits to a workload's pods.
          type: object
          properties:
            spec:
              type: object
              required: [targetRef]
              properties:
                targetRef:
                  type: object
                  required: [kind, name]
                  properties:
                    apiVersion: {type: string}
                    kind: {type: string}
                    name: {type: string}
                updatePolicy:
                  type: object
                  properties:
                    podUpdatingStrategy:
                      type: string
                      default: "Off"
                      enum: ["Off", Recreate, Inplace, BestEffortInplace]
                    podMatchingStrategy:
                      type: string
                      default: All
                      enum:
                        - All
                        - ForFreshPod
                        - ForHistoricalPod
                        - PodMatchingStrategyForFreshPod
                        - PodMatchingStrategyForHistoricalPod
                    podApplyStrategy: {type: string, default: Group, enum: [Pod, Group]}
                resourcePolicy:
                  type: object
                  properties:
                    algorithmPolicy:
                      type: object
                      properties:
                        recommender:
                          description: With `snug`, Snug writes the recommendation itself.
                          type: string
                        granularity: {type: string, default: Default, enum: [Default, Pod]}
                        extensions: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    containerPolicies:
                      type: array
                      items:
                        type: object
                        required: [containerName]
                        properties:
                          containerName: {type: string}
                          minAllowed: &quantities
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                              pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                          maxAllowed: *quantities
                          controlledResources:
                            description: Without an entry, only CPU is controlled.
                            type: array
                            items: {type: string}
                          controlledValues:
                            type: string
                            default: RequestsAndLimits
                            enum: [RequestsAndLimits, RequestsOnly, LimitsOnly]
                          resourceResizePolicy: {type: string, default: None}
            status:
              type: object
              properties:
                containerResources: &containers
                  type: array
                  items:
                    type: object
                    properties:
                      containerName: {type: string}
                      requests: &side
                        type: object
                        properties:
                          current: *quantities
                          target: *quantities
                          uncappedTarget: *quantities
                          lowerBound: *quantities
                          upperBound: *quantities
                      limits: *side
                podResources:
                  type: array
                  items:
                    type: object
                    properties:
                      podName: {type: string}
                      containerRecommendations: *containers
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
