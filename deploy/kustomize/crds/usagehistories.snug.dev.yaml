apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: usagehistories.snug.dev
spec:
  group: snug.dev
  scope: Namespaced
  names:
    kind: UsageHistory
    plural: usagehistories
    singular: usagehistory
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Container, type: string, jsonPath: ".spec.containers[0].name"}
        - {name: Hours, type: integer, jsonPath: ".spec.containers[0].hoursSampled"}
        - {name: CPU, type: string, jsonPath: ".spec.containers[0].target.cpu"}
        - {name: Memory, type: string, jsonPath: ".spec.containers[0].target.memory"}
        - {name: Limit floor, type: string, jsonPath: ".spec.containers[0].memoryLimitFloor"}
        - {name: Target, type: string, jsonPath: .spec.targetRef.name, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: What Snug has learned about one workload. The recommender writes it.
          type: object
          properties:
            spec:
              type: object
              properties:
                targetRef:
                  type: object
                  required: [kind, name]
                  properties:
                    kind: {type: string}
                    name: {type: string}
                expires:
                  description: When the history is deleted, unless another sample comes.
                  type: string
                  format: date-time
                containers:
                  description: A summary of the state.
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      hoursSampled: {type: integer}
                      thin:
                        description: There is too little history to shrink on.
                        type: boolean
                      peak:
                        description: The highest use of the last eight days.
                        type: object
                        additionalProperties: {type: string}
                      target:
                        description: The advice, before minAllowed and maxAllowed.
                        type: object
                        additionalProperties: {type: string}
                      memoryLimitFloor:
                        description: No memory limit is lowered below this.
                        type: string
                      lastOOMKill: {type: string, format: date-time}
                format:
                  description: The version of the state. A release leaves alone what it cannot read.
                  type: integer
                state:
                  description: A snug.v1.SavedHistory message, in base64.
                  type: string
                checksum: {type: string}
