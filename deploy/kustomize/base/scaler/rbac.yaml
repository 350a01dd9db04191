apiVersion: v1
kind: ServiceAccount
metadata:
  name: snug-scaler
  namespace: snug-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snug-scaler
rules:
  - apiGroups: [""]
    resources: [pods, pods/resize]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [snug.dev]
    resources: [sizingrecords]
    verbs: [create, patch, delete]
  - apiGroups: [snug.dev]
    resources: [sizinglogs]
    verbs: [get, list, create, patch]
  # To count the nodes that could go.
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  # For the gRPC API.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: snug-scaler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: snug-scaler}
subjects:
  - {kind: ServiceAccount, name: snug-scaler, namespace: snug-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: snug-scaler
  namespace: snug-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [snug-scaler, snug-dry-run-scaler]
    verbs: [get, patch]
  # The policy snug-own-leases-and-secrets restricts the name, which RBAC cannot.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: snug-scaler
  namespace: snug-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: snug-scaler}
subjects:
  - {kind: ServiceAccount, name: snug-scaler, namespace: snug-system}
