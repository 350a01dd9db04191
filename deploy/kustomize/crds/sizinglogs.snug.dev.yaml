apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sizinglogs.snug.dev
spec:
  group: snug.dev
  scope: Namespaced
  names: {kind: SizingLog, plural: sizinglogs, singular: sizinglog}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: What has become of one workload's pods. The scaler writes it, and no decision depends on it.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [targetRef]
              properties:
                targetRef:
                  type: object
                  required: [kind, name]
                  properties:
                    kind: {type: string}
                    name: {type: string}
                changes:
                  description: The latest changes, with the oldest first.
                  type: array
                  items:
                    type: object
                    properties:
                      time: {type: string, format: date-time}
                      reason: {type: string}
                      message: {type: string}
                      result: {type: string}
                      count:
                        description: How often it was made.
                        type: integer
                      pods:
                        description: The first few pods that had it.
                        type: array
                        items: {type: string}
                sizes:
                  description: The sums over the running pods for the last 30 days. Each holds until the next.
                  type: array
                  items:
                    type: object
                    properties:
                      since: {type: string, format: date-time}
                      pods: {type: string}
                      requests: &amounts {type: object, additionalProperties: {type: string}}
                      limits: *amounts
                      templates: *amounts
