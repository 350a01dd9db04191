apiVersion: v1
kind: ServiceAccount
metadata:
  name: snug-mutator
  namespace: snug-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snug-mutator
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [snug-mutator, snug-dry-run-mutator]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: snug-mutator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: snug-mutator}
subjects:
  - {kind: ServiceAccount, name: snug-mutator, namespace: snug-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: snug-mutator
  namespace: snug-system
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [snug-mutator, snug-dry-run-mutator]
    verbs: [get, list, watch, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [snug-controls, snug-dry-run-controls]
    verbs: [list, watch]
  # The policy snug-own-leases-and-secrets restricts the name, which RBAC cannot.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: snug-mutator
  namespace: snug-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: snug-mutator}
subjects:
  - {kind: ServiceAccount, name: snug-mutator, namespace: snug-system}
