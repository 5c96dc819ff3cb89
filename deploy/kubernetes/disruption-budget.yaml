apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sixgun
  labels:
    app.kubernetes.io/name: sixgun
spec:
  maxUnavailable: 1
  # While the database is away no pod is ready, and that should not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: sixgun
