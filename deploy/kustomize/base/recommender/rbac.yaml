apiVersion: v1
kind: ServiceAccount
metadata:
  name: snug-recommender
  namespace: snug-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snug-recommender
rules:
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers/status]
    verbs: [patch]
  # For enrolment by label.
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [create, patch, delete]
  - apiGroups: [snug.dev]
    resources: [usagehistories]
    verbs: [get, create, patch, delete]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalercheckpoints]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: snug-recommender
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: snug-recommender}
subjects:
  - {kind: ServiceAccount, name: snug-recommender, namespace: snug-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: snug-recommender
  namespace: snug-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: snug-recommender
  namespace: snug-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: snug-recommender}
subjects:
  - {kind: ServiceAccount, name: snug-recommender, namespace: snug-system}
---
# Whoever may view a namespace may also read what `kubectl snug` shows of it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snug-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [snug.dev]
    resources: [usagehistories, sizinglogs, sizingrecords]
    verbs: [get, list, watch]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [get, list, watch]
  - apiGroups: [autoscaling.katalyst.kubewharf.io]
    resources: [katalystverticalpodautoscalers]
    verbs: [get, list, watch]
  - apiGroups: [autoscale.scale.shikanon.com]
    resources: [simpleautoscalers]
    verbs: [get, list, watch]
  - apiGroups: [scheduling.x-k8s.io, scheduling.sigs.k8s.io]
    resources: [elasticquotas]
    verbs: [get, list, watch]
