apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: snug-mutator
webhooks:
  - name: pods.snug.dev
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    # Sizes the sidecars that later webhooks inject.
    reinvocationPolicy: IfNeeded
    # The mutator fills in the caBundle, and a random path, which keeps other callers out.
    clientConfig: &mutator
      service: {name: snug-mutator, namespace: snug-system}
    # Nothing waits long for Snug, and what Snug needs does not wait at all.
    failurePolicy: Ignore
    timeoutSeconds: 2
    namespaceSelector: &tenants
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, snug-system]}
    admissionReviewVersions: [v1]
    sideEffects: None
  # Validates VPAs, warns of mistaken keys, and keeps a re-applied manifest from undoing a
  # SimpleAutoScaler.
  - name: objects.snug.dev
    rules:
      - apiGroups: [autoscaling.katalyst.kubewharf.io]
        apiVersions: [v1alpha1]
        resources: [katalystverticalpodautoscalers]
        operations: [CREATE, UPDATE]
      - apiGroups: [autoscaling.k8s.io]
        apiVersions: [v1]
        resources: [verticalpodautoscalers]
        operations: [CREATE, UPDATE]
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments, statefulsets, daemonsets]
        operations: [CREATE, UPDATE]
      - {apiGroups: [batch], apiVersions: [v1], resources: [cronjobs], operations: [CREATE, UPDATE]}
    clientConfig: *mutator
    failurePolicy: Ignore
    timeoutSeconds: 2
    namespaceSelector: *tenants
    admissionReviewVersions: [v1]
    sideEffects: None
  # Warns of mistaken keys on the other kinds. Only an object that has a key for Snug waits for it.
  - name: keys.snug.dev
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [namespaces, replicationcontrollers], operations: [CREATE, UPDATE]}
      - {apiGroups: [apps], apiVersions: [v1], resources: [replicasets], operations: [CREATE, UPDATE]}
      - {apiGroups: [batch], apiVersions: [v1], resources: [jobs], operations: [CREATE, UPDATE]}
      # A rule for every kind would make the API server test each write in the cluster.
      - {apiGroups: [argoproj.io], apiVersions: ["*"], resources: [rollouts], operations: [CREATE, UPDATE]}
    matchConditions:
      - name: made-by-hand
        expression: "!has(object.metadata.ownerReferences)"
      - name: has-a-key-for-snug
        expression: |-
          [dyn(object).metadata, dyn(object).?spec.?template.?metadata.orValue({})].exists(metadata,
            [metadata.?labels.orValue({}), metadata.?annotations.orValue({})].exists(keys,
              keys.exists(key, key.matches('(?i)^snug[./]'))))
    clientConfig: *mutator
    failurePolicy: Ignore
    timeoutSeconds: 2
    namespaceSelector: *tenants
    admissionReviewVersions: [v1]
    sideEffects: None
