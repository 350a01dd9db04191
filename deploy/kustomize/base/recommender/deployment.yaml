apiVersion: apps/v1
kind: Deployment
metadata:
  name: snug-recommender
  namespace: snug-system
  labels: &labels {app.kubernetes.io/name: snug, app.kubernetes.io/component: recommender}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: snug-recommender
      # It saves every history before it exits, which takes longer the more there are.
      terminationGracePeriodSeconds: 600
      containers:
        - name: snug
          image: localhost/snug-recommender:0.1.0
          resources:
            requests: {cpu: 40m, memory: 80Mi}
            limits: {memory: 1Gi}
      volumes:
        - name: nats
          secret:
            secretName: snug-nats
            items: [{key: recommender, path: password}, {key: ca.crt, path: ca.crt}]
