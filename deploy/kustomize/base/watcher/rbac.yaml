apiVersion: v1
kind: ServiceAccount
metadata:
  name: snug-watcher
  namespace: snug-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snug-watcher
rules:
  - apiGroups: [""]
    resources: [pods, limitranges, namespaces, nodes, replicationcontrollers, resourcequotas]
    verbs: [list, watch]
  - apiGroups: [snug.dev]
    resources: [sizingrecords, usagehistories]
    verbs: [list, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  # For the custom owners of pods, and the custom kinds that VPAs and HPAs target. The status
  # subresource shows an object's labels and owner. Secrets and ConfigMaps have neither subresource.
  - apiGroups: ["*"]
    resources: ["*/scale", "*/status"]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list, watch]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: snug-watcher
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: snug-watcher}
subjects:
  - {kind: ServiceAccount, name: snug-watcher, namespace: snug-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: snug-watcher
  namespace: snug-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: snug-watcher
  namespace: snug-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: snug-watcher}
subjects:
  - {kind: ServiceAccount, name: snug-watcher, namespace: snug-system}
