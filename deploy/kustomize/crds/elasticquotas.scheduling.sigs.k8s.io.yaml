# The API group of scheduler-plugins up to v0.24. It is not part of the kustomization: with both
# groups installed, `kubectl get elasticquota` would mean this one.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: elasticquotas.scheduling.sigs.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, a compatible definition that ships with Snug
spec:
  group: scheduling.sigs.k8s.io
  scope: Namespaced
  names:
    kind: ElasticQuota
    plural: elasticquotas
    singular: elasticquota
    shortNames: [eq, eqs]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Used, type: string, jsonPath: .status.used}
        - {name: Max, type: string, jsonPath: .spec.max}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A namespace's guaranteed share (min), its ceiling (max), and what its running pods request.
          type: object
          properties:
            spec:
              type: object
              properties:
                min: &quantities
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                max: *quantities
            status:
              type: object
              properties:
                used: *quantities
