# In a pod template, the scaler may change only the containers' resources.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: snug-scaled-templates
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: ["", apps, batch]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [replicationcontrollers, deployments, replicasets, statefulsets, daemonsets, jobs, cronjobs]
  matchConditions:
    - name: scaler
      expression: request.userInfo.username == 'system:serviceaccount:snug-system:snug-scaler'
  variables:
    # Each list has the new value and then the old one.
    - name: jobs
      expression: "[dyn(object), dyn(oldObject)].map(each, each.spec.?jobTemplate.orValue({}))"
    - name: templates
      expression: "[dyn(object), dyn(oldObject)].map(each, each.spec.?jobTemplate.orValue(each).spec.template)"
    - name: containers
      expression: variables.templates.map(each, each.spec.?initContainers.orValue([]) + each.spec.containers)
    # Each has the two values, and the fields in which they may differ.
    - name: levels
      expression: |-
        [
          [dyn(variables.jobs), dyn(['spec'])],
          [dyn(variables.jobs.map(each, each.?spec.orValue({}))), dyn(['template'])],
          [dyn(variables.templates), dyn(['spec'])],
          [dyn(variables.templates.map(each, each.spec)), dyn(['containers', 'initContainers'])]
        ] + variables.containers[0].map(container, [
          dyn([container] + variables.containers[1].filter(old, old.name == container.name)), dyn(['resources'])])
  validations:
    - expression: |-
        variables.containers[0].map(each, each.name) == variables.containers[1].map(each, each.name) &&
        size(variables.templates[0].spec.containers) == size(variables.templates[1].spec.containers) &&
        variables.levels.all(level, level[0].all(fields, fields.all(key,
          key in level[1] || level[0][0][?key] == level[0][1][?key])))
      message: Snug may change nothing in a pod template but the containers' resources
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: snug-scaled-templates
spec:
  policyName: snug-scaled-templates
  validationActions: [Deny]
