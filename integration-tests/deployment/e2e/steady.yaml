# It asks for less than the `minAllowed` of its VPA, so its first pod is evicted.
{apiVersion: v1, kind: Namespace, metadata: {name: steady-NUMBER}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: steady, namespace: steady-NUMBER}
spec:
  replicas: 1
  selector: {matchLabels: {app: steady}}
  template:
    metadata: {labels: {app: steady}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: localhost/busybox:1
          resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {memory: 32Mi}}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: steady, namespace: steady-NUMBER}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: steady}
  updatePolicy: {updateMode: Recreate, minReplicas: 1}
  resourcePolicy:
    containerPolicies:
      - {containerName: app, minAllowed: {cpu: 25m, memory: 250Mi}}
