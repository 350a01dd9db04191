# Closes every port but the ones below. The addresses of the API server and of Prometheus differ
# from cluster to cluster, so these name no peer, and the services' own connections stay free.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: snug-services
  namespace: snug-system
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: snug}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: metrics}, {port: webhook}, {port: api}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: snug-nats-egress
  namespace: snug-system
spec:
  podSelector:
    matchLabels: &nats {app.kubernetes.io/name: snug, app.kubernetes.io/component: nats}
  policyTypes: [Egress]
  egress:
    - to: [{podSelector: {matchLabels: *nats}}]
      ports: [{port: 6222}]
    # The keeper reads its Secret from the API server. Distributions differ in its port.
    - ports: [{port: 443}, {port: 6443}, {port: 7443}, {port: 8443}, {port: 16443}]
    # OpenShift's DNS pods listen on 5353.
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
        - {port: 5353, protocol: UDP}
        - {port: 5353, protocol: TCP}
