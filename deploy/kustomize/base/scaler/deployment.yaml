apiVersion: apps/v1
kind: Deployment
metadata:
  name: snug-scaler
  namespace: snug-system
  labels: &labels {app.kubernetes.io/name: snug, app.kubernetes.io/component: scaler}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: snug-scaler
      containers:
        - name: snug
          image: localhost/snug-scaler:0.1.0
          ports:
            - {name: api, containerPort: 9832}
          resources:
            requests: {cpu: 60m, memory: 80Mi}
            limits: {memory: 1Gi}
      volumes:
        - name: nats
          secret:
            secretName: snug-nats
            items: [{key: scaler, path: password}, {key: ca.crt, path: ca.crt}]
