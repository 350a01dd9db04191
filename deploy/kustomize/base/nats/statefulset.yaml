apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: snug-nats
  namespace: snug-system
  labels: &labels {app.kubernetes.io/name: snug, app.kubernetes.io/component: nats}
spec:
  serviceName: snug-nats
  # No node of a cluster is ready alone.
  podManagementPolicy: Parallel
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: snug-nats
      # So that the keeper can have the server reload.
      shareProcessNamespace: true
      enableServiceLinks: false
      nodeSelector: {kubernetes.io/os: linux}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nats
          image: nats:2.15.3
          args: [--config, /etc/nats/nats.conf]
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          ports:
            - {name: client, containerPort: 4222}
            - {name: cluster, containerPort: 6222}
            - {name: monitor, containerPort: 8222}
          readinessProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 5
            timeoutSeconds: 3
          # /healthz also fails for want of a quorum, which no restart mends.
          livenessProbe:
            httpGet: {path: /varz, port: monitor}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 40m, memory: 96Mi}
            limits: {memory: 2Gi}
          securityContext: &confined
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - &config {name: config, mountPath: /etc/nats, readOnly: true}
            - &secret {name: secret, mountPath: /etc/nats-secret}
            - {name: data, mountPath: /data}
        - name: keeper
          image: localhost/snug-watcher:0.1.0
          command: [/snug-nats-keeper]
          resources: &small
            requests: {cpu: 2m, memory: 16Mi}
            limits: {memory: 128Mi}
          securityContext: *confined
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts: [*config, *secret]
      initContainers:
        - name: credentials
          image: localhost/snug-watcher:0.1.0
          command: [/snug-nats-keeper, --once]
          resources: *small
          securityContext: *confined
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts: [*config, *secret]
      volumes:
        - {name: config, configMap: {name: snug-nats-config}}
        - {name: secret, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
        # The watcher fills an empty bus again.
        - {name: data, emptyDir: {}}
