# Accepts what upstream VPA 1.7 accepts, so that no field of an existing manifest is dropped.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: verticalpodautoscalers.autoscaling.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, a compatible definition that ships with Snug
spec:
  group: autoscaling.k8s.io
  scope: Namespaced
  names:
    kind: VerticalPodAutoscaler
    plural: verticalpodautoscalers
    singular: verticalpodautoscaler
    shortNames: [vpa]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Mode, type: string, jsonPath: .spec.updatePolicy.updateMode}
        - {name: CPU, type: string, jsonPath: ".status.recommendation.containerRecommendations[0].target.cpu"}
        - {name: Mem, type: string, jsonPath: ".status.recommendation.containerRecommendations[0].target.memory"}
        - {name: Provided, type: string, jsonPath: ".status.conditions[?(@.type=='RecommendationProvided')].status"}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Asks for a workload's pods to be sized to what they use.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [targetRef]
              properties:
                targetRef:
                  description: A controller of the pods, or an owner of that, in this namespace.
                  type: object
                  required: [kind, name]
                  properties:
                    apiVersion: {type: string}
                    kind: {type: string}
                    name: {type: string}
                recommenders:
                  description: Who writes the status. Without an entry it is `default`.
                  type: array
                  maxItems: 1
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                updatePolicy:
                  type: object
                  properties:
                    updateMode:
                      description: When advice is applied. Without a value it is `Recreate`.
                      type: string
                      enum: ["Off", Initial, Recreate, Auto, InPlaceOrRecreate, InPlace]
                    minReplicas: &positive {type: integer, minimum: 1}
                    evictAfterOOMSeconds: *positive
                    evictionRequirements:
                      type: array
                      items:
                        type: object
                        required: [resources, changeRequirement]
                        properties:
                          resources: &names {type: array, items: {type: string}}
                          changeRequirement:
                            type: string
                            enum: [TargetHigherThanRequests, TargetLowerThanRequests]
                startupBoost: &boost
                  type: object
                  properties:
                    cpu:
                      type: object
                      required: [type]
                      properties:
                        type: {type: string, enum: [Factor, Quantity]}
                        factor: *positive
                        durationSeconds: {type: integer}
                        quantity: &quantity
                          x-kubernetes-int-or-string: true
                          pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                resourcePolicy:
                  type: object
                  properties:
                    containerPolicies:
                      description: A container uses the entry with its name, or else the one named `*`.
                      type: array
                      items:
                        type: object
                        properties:
                          containerName: {type: string}
                          mode: {type: string, enum: [Auto, "Off"]}
                          minAllowed: &quantities {type: object, additionalProperties: *quantity}
                          maxAllowed: *quantities
                          controlledResources: *names
                          controlledValues: {type: string, enum: [RequestsAndLimits, RequestsOnly]}
                          oomBumpUpRatio: *quantity
                          oomMinBumpUp: *quantity
                          memoryAggregationIntervalSeconds: *positive
                          memoryAggregationIntervalCount: *positive
                          startupBoost: *boost
            status:
              type: object
              properties:
                observedGeneration: &generation {type: integer, format: int64, minimum: 0}
                recommendation:
                  type: object
                  properties:
                    containerRecommendations:
                      type: array
                      items:
                        type: object
                        required: [target]
                        properties:
                          containerName: {type: string}
                          target: *quantities
                          lowerBound: *quantities
                          upperBound: *quantities
                          uncappedTarget: *quantities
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
                      observedGeneration: *generation
