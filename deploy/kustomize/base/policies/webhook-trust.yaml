# Or the mutator's token could send any object in the cluster to any address.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: snug-webhook-trust
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [mutatingwebhookconfigurations]
  matchConditions:
    - name: mutator
      expression: request.userInfo.username == 'system:serviceaccount:snug-system:snug-mutator'
  variables:
    - name: webhooks
      expression: |-
        dyn(object).webhooks.map(webhook,
          [webhook] + dyn(oldObject).webhooks.filter(old, old.name == webhook.name))
    # Each has the new and the old value, and the fields in which they may differ.
    - name: levels
      expression: |-
        [[dyn([dyn(object).metadata, dyn(oldObject).metadata]), dyn(['generation', 'managedFields', 'resourceVersion'])]] +
        variables.webhooks.map(pair, [dyn(pair), dyn(['clientConfig'])]) +
        variables.webhooks.map(pair, [dyn(pair.map(each, each.clientConfig)), dyn(['caBundle', 'service', 'url'])]) +
        variables.webhooks.map(pair, [dyn(pair.map(each, each.clientConfig.?service.orValue({}))), dyn(['path'])])
    - name: urls
      expression: variables.webhooks.map(pair, pair.map(each, string(each.clientConfig.?url.orValue(''))))
  validations:
    - expression: |-
        dyn(object).?webhooks.orValue([]).map(each, each.name) == dyn(oldObject).webhooks.map(each, each.name) &&
        variables.urls.all(pair, pair[0] == pair[1] || pair[0].startsWith(pair[1] + '/')) &&
        variables.levels.all(level, level[0].all(fields, fields.all(key,
          key in level[1] || level[0][0][?key] == level[0][1][?key])))
      message: Snug may change nothing in a webhook configuration but its caBundle and its path
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: snug-webhook-trust
spec:
  policyName: snug-webhook-trust
  validationActions: [Deny]
