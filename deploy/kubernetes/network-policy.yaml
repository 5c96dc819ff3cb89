# Only a node may reach another node's cluster port.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: sixgun
  labels:
    app.kubernetes.io/name: sixgun
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: sixgun
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: grpc
        - port: http
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: sixgun
      ports:
        - port: cluster
