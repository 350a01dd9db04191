# Among users' objects, a service may create and delete only those that are marked as its own.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: snug-own-objects
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE], resources: [events]}
      - {apiGroups: [autoscaling.k8s.io], apiVersions: ["*"], operations: [CREATE, DELETE], resources: [verticalpodautoscalers]}
      - apiGroups: [autoscaling.katalyst.kubewharf.io]
        apiVersions: ["*"]
        operations: [CREATE]
        resources: [verticalpodautoscalerrecommendations]
  matchConditions:
    - name: snug
      expression: request.userInfo.username.matches('^system:serviceaccount:snug-system:snug-(recommender|scaler|quota)$')
  variables:
    - name: subject
      expression: "request.operation == 'DELETE' ? dyn(oldObject) : dyn(object)"
  validations:
    - expression: |-
        request.resource.resource != 'events' ||
        variables.subject.?source.?component.orValue('') == request.userInfo.username.split(':')[3]
      message: a service of Snug may record Events only in its own name
      reason: Forbidden
    - expression: |-
        request.resource.resource != 'verticalpodautoscalers' ||
        variables.subject.metadata.?labels[?'snug.dev/enrolled'].orValue('') == 'true'
      message: Snug may create and delete only the VerticalPodAutoscalers of enrolled workloads
      reason: Forbidden
    - expression: |-
        request.resource.resource != 'verticalpodautoscalerrecommendations' ||
        variables.subject.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'KatalystVerticalPodAutoscaler')
      message: Snug may create a recommendation only for a KatalystVerticalPodAutoscaler
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: snug-own-objects
spec:
  policyName: snug-own-objects
  validationActions: [Deny]
