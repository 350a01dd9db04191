# What a service may change in an object that is somebody else's.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: snug-changed-fields
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: ["*"], operations: [UPDATE], resources: [pods, replicationcontrollers]}
      - apiGroups: [apps, batch]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [deployments, replicasets, statefulsets, daemonsets, jobs, cronjobs]
      - apiGroups:
          - autoscale.scale.shikanon.com
          - autoscaling.k8s.io
          - autoscaling.katalyst.kubewharf.io
          - scheduling.sigs.k8s.io
          - scheduling.x-k8s.io
        apiVersions: ["*"]
        operations: [UPDATE]
        resources:
          - elasticquotas
          - katalystverticalpodautoscalers
          - recommendationscalefactors
          - verticalpodautoscalerrecommendations
          - verticalpodautoscalers
      - apiGroups: [coordination.k8s.io]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [leases]
        resourceNames: [snug-controls, snug-dry-run-controls]
  matchConditions:
    - name: snug
      expression: request.userInfo.username.matches('^system:serviceaccount:snug-system:snug-(recommender|scaler|quota)$')
  variables:
    # Paths, as regular expressions. Early CRDs have no status subresource.
    - name: allowedByResource
      expression: |-
        {
          'pods': [
            'metadata.annotations.snug.dev/(original-resources|sleep-floor)',
            'metadata.annotations.pod.kubernetes.io/resize(Policy|Resources)',
            'metadata.annotations.vpa(CpuStartupBoost/.*|InPlaceUpdated|ObservedContainers|Updates)',
            'metadata.annotations.zeropod[.]ctrox[.]dev/(cpu|memory)-requests',
            'metadata.labels.status[.]zeropod[.]ctrox[.]dev/.*'],
          'leases': ['metadata.annotations.snug.dev/(ledger|shrinking-stopped-(in|until))'],
          'elasticquotas': ['status'],
          'katalystverticalpodautoscalers': [
            'status', 'metadata.ownerReferences', 'metadata.annotations.vpa.katalyst.kubewharf.io/recName'],
          'recommendationscalefactors': ['status', 'spec.(cooldown|desiredValue|minScope)'],
          'verticalpodautoscalerrecommendations': ['status', 'spec[.].*'],
          'verticalpodautoscalers':
            dyn(oldObject).metadata.?labels[?'snug.dev/enrolled'].orValue('') == 'true' ? ['.*'] : ['status']
        }
    # The policy snug-scaled-templates looks inside the templates.
    - name: allowedInWorkload
      expression: |-
        request.userInfo.username.endsWith('-scaler')
          ? ['spec.(replicas|template|jobTemplate)', 'metadata.annotations.deprecated.daemonset.template.generation']
          : ['metadata.annotations.vpa.katalyst.kubewharf.io/name']
    - name: allowed
      expression: |-
        '^(metadata|spec|metadata.(annotations|labels|generation|managedFields|resourceVersion)|' +
        variables.allowedByResource[?request.resource.resource].orValue(variables.allowedInWorkload).join('|') + ')$'
    - name: levels
      expression: |-
        [dyn(object), dyn(oldObject)].map(each, {
          '': each,
          'metadata.': each.metadata,
          'metadata.annotations.': each.metadata.?annotations.orValue({}),
          'metadata.labels.': each.metadata.?labels.orValue({}),
          'spec.': each.?spec.orValue({})
        })
    - name: refused
      expression: |-
        variables.levels[0].map(path, [variables.levels[0][path], variables.levels[1][path]]
          .map(fields, fields
            .filter(key, variables.levels[0][path][?key] != variables.levels[1][path][?key])
            .map(key, path + key)
            .filter(field, !field.matches(variables.allowed)))
          .filter(found, size(found) > 0))
        .filter(found, size(found) > 0)
    # Pod Security judges only a change of image, so the scaler asks it with this dry run.
    - name: asksPodSecurity
      expression: |-
        request.dryRun && request.resource.resource == 'pods' &&
        dyn(object).spec.containers[0].image == 'dry-run.invalid/snug'
  validations:
    - expression: size(variables.refused) == 0 || variables.asksPodSecurity
      messageExpression: "'Snug may not change ' + string(variables.refused[0][0][0])"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: snug-changed-fields
spec:
  policyName: snug-changed-fields
  validationActions: [Deny]
