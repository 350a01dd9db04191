# RBAC grants a verb on whole objects, and creation under any name. These policies narrow that to what
# each service writes. They apply to nobody else.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - changed-fields.yaml
  - own-leases-and-secrets.yaml
  - own-objects.yaml
  - scaled-templates.yaml
  - webhook-trust.yaml
