apiVersion: apps/v1
kind: Deployment
metadata:
  name: snug-mutator
  namespace: snug-system
  labels: &labels {app.kubernetes.io/name: snug, app.kubernetes.io/component: mutator}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: snug-mutator
      containers:
        - name: snug
          image: localhost/snug-mutator:0.1.0
          ports:
            - {name: webhook, containerPort: 10250}
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            limits: {memory: 1Gi}
      volumes:
        - name: nats
          secret:
            secretName: snug-nats
            items: [{key: mutator, path: password}, {key: ca.crt, path: ca.crt}]
