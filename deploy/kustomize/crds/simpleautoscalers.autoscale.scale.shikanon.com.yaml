apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: simpleautoscalers.autoscale.scale.shikanon.com
spec:
  group: autoscale.scale.shikanon.com
  scope: Namespaced
  names:
    kind: SimpleAutoScaler
    plural: simpleautoscalers
    singular: simpleautoscaler
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Kind, type: string, jsonPath: .spec.targetRef.kind}
        - {name: Target, type: string, jsonPath: .spec.targetRef.name}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Multiplies numeric fields of objects in this namespace by factors.
          type: object
          properties:
            spec:
              type: object
              required: [targetRef]
              properties:
                targetRef:
                  description: Without a name, every object of the kind that has the selector's labels.
                  type: object
                  required: [kind]
                  properties:
                    apiVersion: {type: string}
                    kind: {type: string}
                    name: {type: string}
                    selector: {type: object, additionalProperties: {type: string}}
                policy:
                  type: array
                  items:
                    type: object
                    required: [name, field]
                    properties:
                      name: {type: string}
                      field: {type: string}
                      type:
                        description: cpu, memory, replicas or other. It chooses the default bounds.
                        type: string
                      update:
                        type: object
                        properties:
                          upscaleWindow: {type: string}
                          downscaleWindow: {type: string}
                          minAllowed: &quantity
                            x-kubernetes-int-or-string: true
                            pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                          maxAllowed: *quantity
                          mode:
                            description: default, onlyUpScale or onlyDownScale.
                            type: string
                      scaleFactorObject:
                        type: object
                        required: [kind]
                        properties:
                          apiVersion: {type: string}
                          kind: {type: string}
                          name: {type: string}
                          namespace: {type: string}
                          field: {type: string}
            status:
              type: object
              properties:
                resources:
                  type: array
                  items:
                    type: object
                    properties:
                      target:
                        type: object
                        required: [kind, name]
                        properties:
                          apiVersion: {type: string}
                          kind: {type: string}
                          name: {type: string}
                      resourceFields:
                        type: array
                        items:
                          type: object
                          properties:
                            name: {type: string}
                            path: {type: string}
                            scaleFactor: {type: string}
                            currentFieldValue: *quantity
                            desiredFieldValue: *quantity
                            lastUpScaleTime: {type: string, format: date-time}
                            lastDownScaleTime: {type: string, format: date-time}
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
