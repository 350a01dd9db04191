# Records every write that Snug's services attempt, and nothing else.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    userGroups: ["system:serviceaccounts:snug-system"]
    verbs: [create, update, patch, delete, deletecollection]
