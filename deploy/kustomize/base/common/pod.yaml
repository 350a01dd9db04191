apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    spec:
      enableServiceLinks: false
      nodeSelector: {kubernetes.io/os: linux}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: snug
          args:
            - --nats-url=$(NATS_URL)
            - --nats-ca-file=/etc/nats/ca.crt
            - --nats-password-file=/etc/nats/password
            - --apis=vpa,$(API_ELASTICQUOTA),$(API_KATALYST),$(API_SIMPLESCALE),$(API_ZEROPOD)
            - --metrics-address=:9810
          envFrom:
            - configMapRef: {name: snug-settings}
          ports:
            - {name: metrics, containerPort: 9810}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          # Depends on no other server, so an outage of one restarts nothing.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: nats, mountPath: /etc/nats, readOnly: true}
