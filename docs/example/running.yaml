# Three made-up workloads for a sandbox, whose simulated nodes report the usage in the annotation.
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, labels: {team: front}}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations: {sandbox.snug.dev/usage: '{"app": {"cpu": "240m", "memory": "600Mi"}}'}
    spec:
      containers:
        - name: app
          image: example.com/web
          resources: {requests: {cpu: "1", memory: 2Gi}, limits: {memory: 4Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop, labels: {team: back}}
spec:
  replicas: 2
  selector: {matchLabels: {app: api}}
  template:
    metadata:
      labels: {app: api}
      annotations: {sandbox.snug.dev/usage: '{"app": {"cpu": "400m", "memory": "700Mi"}}'}
    spec:
      containers:
        - name: app
          image: example.com/api
          resources: {requests: {cpu: "2", memory: 1Gi}, limits: {cpu: "2", memory: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop, labels: {team: back}}
spec:
  replicas: 1
  selector: {matchLabels: {app: search}}
  template:
    metadata:
      labels: {app: search}
      annotations: {sandbox.snug.dev/usage: '{"app": {"cpu": "700m", "memory": "1500Mi"}}'}
    spec:
      containers:
        - name: app
          image: example.com/search
          resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {memory: 3Gi}}
