apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snug-watcher-simplescale
rules:
  - apiGroups: [autoscale.scale.shikanon.com]
    resources: [simpleautoscalers, recommendationscalefactors]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: snug-watcher-simplescale
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: snug-watcher-simplescale}
subjects:
  - {kind: ServiceAccount, name: snug-watcher, namespace: snug-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snug-recommender-simplescale
rules:
  - apiGroups: [autoscale.scale.shikanon.com]
    resources: [recommendationscalefactors, recommendationscalefactors/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: snug-recommender-simplescale
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: snug-recommender-simplescale}
subjects:
  - {kind: ServiceAccount, name: snug-recommender, namespace: snug-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snug-scaler-simplescale
rules:
  - apiGroups: [autoscale.scale.shikanon.com]
    resources: [simpleautoscalers/status]
    verbs: [patch]
  - apiGroups: [autoscale.scale.shikanon.com]
    resources: [recommendationscalefactors]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [get, list, patch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get, list, patch]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [get, list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: snug-scaler-simplescale
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: snug-scaler-simplescale}
subjects:
  - {kind: ServiceAccount, name: snug-scaler, namespace: snug-system}
