apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: recommendationscalefactors.autoscale.scale.shikanon.com
spec:
  group: autoscale.scale.shikanon.com
  scope: Namespaced
  names:
    kind: RecommendationScaleFactor
    plural: recommendationscalefactors
    singular: recommendationscalefactor
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Value, type: string, jsonPath: .status.currentValue}
        - {name: Factor, type: string, jsonPath: .status.scaleFactor}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: The ratio of a PromQL query's result to a desired value.
          type: object
          properties:
            spec:
              type: object
              properties:
                query: {type: string}
                desiredValue: {type: string}
                cooldown:
                  description: The least time between two updates, such as 30s.
                  type: string
                minScope:
                  description: A factor within this many percent of 1 is 1.
                  type: integer
                ref:
                  type: object
                  required: [kind, name]
                  properties:
                    apiVersion: {type: string}
                    kind: {type: string}
                    name: {type: string}
            status:
              type: object
              properties:
                currentValue: {type: string}
                scaleFactor: {type: string}
                lastCoolDownTime: {type: string, format: date-time}
                conditions:
                  type: array
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
