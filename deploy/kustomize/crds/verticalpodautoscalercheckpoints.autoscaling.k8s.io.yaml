apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: verticalpodautoscalercheckpoints.autoscaling.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, a compatible definition that ships with Snug
spec:
  group: autoscaling.k8s.io
  scope: Namespaced
  names:
    kind: VerticalPodAutoscalerCheckpoint
    plural: verticalpodautoscalercheckpoints
    singular: verticalpodautoscalercheckpoint
    shortNames: [vpacheckpoint]
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: What upstream's recommender learned about one container. Snug only reads it.
          type: object
          properties:
            spec:
              type: object
              properties:
                vpaObjectName: {type: string}
                containerName: {type: string}
            status:
              type: object
              properties:
                version: {type: string}
                lastUpdateTime: {type: string, format: date-time, nullable: true}
                firstSampleStart: {type: string, format: date-time, nullable: true}
                lastSampleStart: {type: string, format: date-time, nullable: true}
                totalSamplesCount: {type: integer}
                cpuHistogram:
                  type: object
                  properties:
                    referenceTimestamp: {type: string, format: date-time, nullable: true}
                    totalWeight: {type: number}
                    bucketWeights:
                      type: object
                      additionalProperties: {type: integer}
                memoryHistogram:
                  type: object
                  properties:
                    referenceTimestamp: {type: string, format: date-time, nullable: true}
                    totalWeight: {type: number}
                    bucketWeights:
                      type: object
                      additionalProperties: {type: integer}
