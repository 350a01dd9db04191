apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snug-recommender
rules:
  - apiGroups: [snug.dev]
    resources: [usagehistories]
    verbs: [get, create, patch, delete]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalercheckpoints]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snug-scaler
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # To count the nodes that could go.
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  # For the gRPC API. Neither kind is stored.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
