apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: snug-mutator
webhooks:
  - name: pods.snug.dev
    admissionReviewVersions: [v1]
    # The mutator fills in the caBundle.
    clientConfig:
      service: {name: snug-mutator, namespace: snug-system, path: /mutate}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    # No pod waits long for Snug, and the pods that Snug needs do not wait at all.
    failurePolicy: Ignore
    timeoutSeconds: 2
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, snug-system]}
    # Sizes the sidecars that later webhooks inject.
    reinvocationPolicy: IfNeeded
    sideEffects: None
