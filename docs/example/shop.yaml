# A made-up shop for `kubectl snug simulate`. shop.csv has three days of made-up demand for it.
apiVersion: v1
kind: Node
metadata: {name: general}
status:
  allocatable: {cpu: "4", memory: 16Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: example.com/web
          resources: {requests: {cpu: 500m, memory: 2Gi}, limits: {memory: 2560Mi}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec:
  replicas: 6
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: app
          image: example.com/api
          resources: {requests: {cpu: "2", memory: 4Gi}, limits: {memory: 6Gi}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: search, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      containers:
        - name: app
          image: example.com/search
          resources: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 1536Mi}}
