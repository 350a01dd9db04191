apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sizingrecords.snug.dev
spec:
  group: snug.dev
  scope: Namespaced
  names: {kind: SizingRecord, plural: sizingrecords, singular: sizingrecord}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Rescued, type: string, jsonPath: ".spec.rescues[0].least.limits.memory"}
        - {name: Trial, type: date, jsonPath: .spec.trial.startedAt}
        - {name: Undone, type: string, jsonPath: ".spec.undos[0].why"}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: What Snug must remember of one workload. Deleting it makes Snug forget.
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
                rescues:
                  description: Memory limits that were raised after OOM kills, for one pod or for all.
                  type: array
                  items: &entry {type: object, x-kubernetes-preserve-unknown-fields: true}
                cpuRaises:
                  description: CPU limits that were raised after throttling.
                  type: array
                  items: *entry
                fills:
                  description: Memory use that fills raised limits, and what Snug takes it for.
                  type: array
                  items: *entry
                starved:
                  description: Pods whose nodes lack the room for them, and since when.
                  type: array
                  items: *entry
                trial:
                  description: A shrink that one pod tries before the others follow.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                undos:
                  description: For each container, the least size after a shrink that did harm.
                  type: array
                  items: *entry
                refused:
                  description: Sizes that a pod's node could not give it.
                  type: array
                  items: *entry
                owner:
                  description: Whether a custom owner lets resizes stand, and the pod that will show it.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                restarts:
                  description: The evictions and restarts under way, or why they have stopped.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
