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
  # Validates VPAs, and keeps a re-applied manifest from undoing a SimpleAutoScaler.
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
