apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: snug-nats
  namespace: snug-system
spec:
  template:
    spec:
      containers:
        - name: nats
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_ADDRESS, value: "$(POD_NAME).snug-nats.snug-system.svc:6222"}
