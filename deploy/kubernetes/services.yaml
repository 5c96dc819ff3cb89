# Any node takes any bot or page, so one address serves all.
apiVersion: v1
kind: Service
metadata:
  name: sixgun
  labels:
    app.kubernetes.io/name: sixgun
spec:
  selector:
    app.kubernetes.io/name: sixgun
  ports:
    - name: grpc
      port: 7600
      targetPort: grpc
      appProtocol: kubernetes.io/h2c
    - name: http
      port: 7680
      targetPort: http
      appProtocol: kubernetes.io/ws
---
# Lists every pod for Prometheus, which has most to learn from one that is not ready.
apiVersion: v1
kind: Service
metadata:
  name: sixgun-nodes
  labels:
    app.kubernetes.io/name: sixgun
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: sixgun
  ports:
    - name: metrics
      port: 7680
      targetPort: http
