# In Snug's namespace, a service may write only the Leases and the Secret that are its own.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: snug-own-leases-and-secrets
spec:
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: snug-system}
    resourceRules:
      - {apiGroups: [coordination.k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [leases]}
      - {apiGroups: [""], apiVersions: ["*"], operations: [CREATE], resources: [secrets]}
  matchConditions:
    - name: snug
      expression: |-
        request.userInfo.username.matches('^system:serviceaccount:snug-system:snug-(watcher|recommender|scaler|mutator|quota|nats)$')
  variables:
    - name: service
      expression: request.userInfo.username.split('-')[2]
    - name: versions
      expression: "[dyn(object), dyn(oldObject)].filter(each, each != null)"
    - name: name
      expression: string(variables.versions[0].metadata.name)
    # The scaler makes that Lease empty, and the policy snug-changed-fields keeps it from the pause.
    - name: keepsControls
      expression: |-
        variables.service == 'scaler' && (request.operation == 'UPDATE' ||
          request.operation == 'CREATE' && !has(dyn(object).metadata.annotations) && !has(dyn(object).metadata.labels))
  validations:
    - expression: |-
        request.resource.resource != 'leases' || (variables.name.endsWith('-controls') ? variables.keepsControls :
          variables.name.matches('-' + variables.service + '-(claims$|replica-)') &&
          variables.versions.all(each, each.metadata.?labels[?'snug.dev/service'].orValue('') == variables.service))
      message: a service of Snug may write only its own Leases
      reason: Forbidden
    # A Secret of another type could have Kubernetes make a token for any account.
    - expression: |-
        request.resource.resource != 'secrets' ||
        variables.name.matches('^snug-(dry-run-)?' + variables.service + '$') && dyn(object).type == 'kubernetes.io/tls'
      message: a service of Snug may create no Secret but its own certificate
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: snug-own-leases-and-secrets
spec:
  policyName: snug-own-leases-and-secrets
  validationActions: [Deny]
