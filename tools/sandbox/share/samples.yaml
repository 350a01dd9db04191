# The demo's workloads. Simulated nodes take usage from the annotation; a real node runs the command.
apiVersion: apps/v1
kind: Deployment
metadata: {name: oversized, namespace: shop}
spec:
  selector:
    matchLabels: {app: oversized}
  template:
    metadata:
      labels: {app: oversized}
      annotations:
        sandbox.snug.dev/usage: '{"app": {"cpu": "100m", "memory": "300Mi"}}'
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: localhost/busybox:1
          command: [sh, -c, "while :; do yes >/dev/null & sleep 0.01; kill $!; sleep 0.09; done"]
          resources:
            requests: {cpu: 800m, memory: 2Gi}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: oversized, namespace: shop}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: oversized}
  updatePolicy: {updateMode: InPlace}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: starved, namespace: shop}
spec:
  selector:
    matchLabels: {app: starved}
  template:
    metadata:
      labels: {app: starved}
      annotations:
        sandbox.snug.dev/usage: '{"app": {"cpu": "300m", "memory": "400Mi"}}'
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: localhost/busybox:1
          command: [sh, -c, "while :; do yes >/dev/null & sleep 0.03; kill $!; sleep 0.07; done"]
          resources:
            requests: {cpu: 20m, memory: 32Mi}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: starved, namespace: shop}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: starved}
  updatePolicy: {updateMode: InPlace}
---
# Its CPU request shrinks only as far as keeps its HPA from adding a pod.
apiVersion: apps/v1
kind: Deployment
metadata: {name: under-hpa, namespace: shop}
spec:
  selector:
    matchLabels: {app: under-hpa}
  template:
    metadata:
      labels: {app: under-hpa}
      annotations:
        sandbox.snug.dev/usage: '{"app": {"cpu": "100m", "memory": "300Mi"}}'
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: localhost/busybox:1
          command: [sh, -c, "while :; do yes >/dev/null & sleep 0.01; kill $!; sleep 0.09; done"]
          resources:
            requests: {cpu: 600m, memory: 1Gi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: under-hpa, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: under-hpa}
  maxReplicas: 4
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: under-hpa, namespace: shop}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: under-hpa}
  updatePolicy: {updateMode: InPlace}
---
# zeropod sets this status label when it has checkpointed an idle container.
apiVersion: apps/v1
kind: Deployment
metadata: {name: asleep, namespace: shop}
spec:
  selector:
    matchLabels: {app: asleep}
  template:
    metadata:
      labels: {app: asleep, status.zeropod.ctrox.dev/app: SCALED_DOWN}
      annotations:
        sandbox.snug.dev/usage: '{"app": {"cpu": "0", "memory": "0"}}'
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: localhost/busybox:1
          command: [sleep, inf]
          resources:
            requests: {cpu: 250m, memory: 192Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: under-quota, namespace: team}
spec:
  selector:
    matchLabels: {app: under-quota}
  template:
    metadata:
      labels: {app: under-quota}
      annotations:
        sandbox.snug.dev/usage: '{"app": {"cpu": "50m", "memory": "250Mi"}}'
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: localhost/busybox:1
          command: [sh, -c, "while :; do yes >/dev/null & sleep 0.005; kill $!; sleep 0.095; done"]
          resources:
            requests: {cpu: 500m, memory: 1Gi}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: under-quota, namespace: team}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: under-quota}
  updatePolicy: {updateMode: InPlace}
---
apiVersion: scheduling.x-k8s.io/v1alpha1
kind: ElasticQuota
metadata: {name: team, namespace: team}
spec:
  min: {cpu: 500m, memory: 1Gi}
  max: {cpu: 2, memory: 4Gi}
---
# An operator's object and its pods, which the namespace's label enrols. The demo fills in the
# owner's UID.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: databases.demo.snug.dev}
spec:
  group: demo.snug.dev
  scope: Namespaced
  names: {kind: Database, plural: databases}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object}
---
apiVersion: v1
kind: Namespace
metadata:
  name: data
  labels: {snug.dev/mode: in-place}
---
apiVersion: demo.snug.dev/v1
kind: Database
metadata: {name: orders, namespace: data}
---
apiVersion: v1
kind: Pod
metadata:
  name: orders-1
  namespace: data
  ownerReferences: [{apiVersion: demo.snug.dev/v1, kind: Database, name: orders, controller: true}]
  annotations:
    sandbox.snug.dev/usage: '{"db": {"cpu": "100m", "memory": "300Mi"}}'
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: db
      image: localhost/busybox:1
      command: [sh, -c, "while :; do yes >/dev/null & sleep 0.01; kill $!; sleep 0.09; done"]
      resources:
        requests: {cpu: 400m, memory: 1Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: orders-2
  namespace: data
  ownerReferences: [{apiVersion: demo.snug.dev/v1, kind: Database, name: orders, controller: true}]
  annotations:
    sandbox.snug.dev/usage: '{"db": {"cpu": "100m", "memory": "300Mi"}}'
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: db
      image: localhost/busybox:1
      command: [sh, -c, "while :; do yes >/dev/null & sleep 0.01; kill $!; sleep 0.09; done"]
      resources:
        requests: {cpu: 400m, memory: 1Gi}
---
# Enrolled by one label, in the mode that only advises. The HTML report shows what would change.
apiVersion: v1
kind: Namespace
metadata:
  name: trial
  labels: {snug.dev/mode: recommend}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: trial}
spec:
  replicas: 1
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
      annotations:
        sandbox.snug.dev/usage: '{"app": {"cpu": "30m", "memory": "280Mi"}}'
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: localhost/busybox:1
          command: [sleep, inf]
          resources:
            requests: {cpu: 120m, memory: 768Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: trial}
spec:
  replicas: 1
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
      annotations:
        sandbox.snug.dev/usage: '{"app": {"cpu": "60m", "memory": "300Mi"}}'
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: localhost/busybox:1
          command: [sleep, inf]
          resources:
            requests: {cpu: 30m, memory: 128Mi}
