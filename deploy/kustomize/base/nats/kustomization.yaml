apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - statefulset.yaml
  - service.yaml
  - network-policy.yaml
configMapGenerator:
  # Under the Secret's name, Kustomize would add its hash to the Role's `resourceNames` too.
  - name: snug-nats-config
    namespace: snug-system
    files: [nats.conf, permissions.conf]
