apiVersion: apps/v1
kind: Deployment
metadata:
  name: snug-watcher
  namespace: snug-system
  labels: &labels {app.kubernetes.io/name: snug, app.kubernetes.io/component: watcher}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: snug-watcher
      containers:
        - name: snug
          image: localhost/snug-watcher:0.1.0
          resources:
            requests: {cpu: 40m, memory: 64Mi}
            limits: {memory: 1Gi}
      volumes:
        - name: nats
          secret:
            secretName: snug-nats
            items: [{key: watcher, path: password}, {key: ca.crt, path: ca.crt}]
