apiVersion: apps/v1
kind: Deployment
metadata:
  name: snug-quota
  namespace: snug-system
  labels: &labels {app.kubernetes.io/name: snug, app.kubernetes.io/component: quota}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: snug-quota
      containers:
        - name: snug
          image: localhost/snug-quota:0.1.0
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            limits: {memory: 1Gi}
      volumes:
        - name: nats
          secret:
            secretName: snug-nats
            items: [{key: quota, path: password}, {key: ca.crt, path: ca.crt}]
