# Snug runs at its usual pace, and with under a day of history only grows pods. So these ask for less
# than the `minAllowed` of their VPAs.
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: team}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: localhost/busybox:1
          resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {memory: 32Mi}}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  updatePolicy: {updateMode: InPlace}
  resourcePolicy:
    containerPolicies:
      - {containerName: app, minAllowed: {cpu: 25m, memory: 250Mi}, controlledValues: RequestsAndLimits}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sleeper, namespace: shop}
spec:
  replicas: 1
  selector: {matchLabels: {app: sleeper}}
  template:
    metadata: {labels: {app: sleeper}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: localhost/busybox:1
          resources: {requests: {cpu: 100m, memory: 64Mi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team}
spec:
  replicas: 2
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: localhost/busybox:1
          resources: {requests: {cpu: 10m, memory: 16Mi}}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: worker, namespace: team}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  updatePolicy: {updateMode: InPlace}
  resourcePolicy:
    containerPolicies:
      - {containerName: app, minAllowed: {cpu: 25m, memory: 250Mi}}
---
# Too small for both workers to get their advice.
apiVersion: scheduling.x-k8s.io/v1alpha1
kind: ElasticQuota
metadata: {name: team, namespace: team}
spec:
  min: {cpu: 1, memory: 300Mi}
  max: {cpu: 1, memory: 300Mi}
