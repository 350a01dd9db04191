apiVersion: v1
kind: ServiceAccount
metadata:
  name: snug-nats
  namespace: snug-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: snug-nats
  namespace: snug-system
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [snug-nats]
    verbs: [get]
  # RBAC cannot limit this to a name, so the policy snug-own-leases-and-secrets does.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: snug-nats
  namespace: snug-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: snug-nats}
subjects:
  - {kind: ServiceAccount, name: snug-nats, namespace: snug-system}
