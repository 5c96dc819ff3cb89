apiVersion: apps/v1
kind: Deployment
metadata:
  name: sixgun-worker
  labels:
    app.kubernetes.io/name: sixgun-worker
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: sixgun-worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sixgun-worker
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      # Kubernetes unmasks /proc only for a pod with a user namespace of its own.
      hostUsers: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # The default profiles forbid making a sandbox. Bots get the sandbox's own filter.
        seccompProfile:
          type: Unconfined
        appArmorProfile:
          type: Unconfined
      containers:
        - name: worker
          image: sixgun-worker
          args: [worker, --server, "plain://sixgun:7600", --slots, "2"]
          env:
            - name: SIXGUN_WORKER_TOKEN
              valueFrom:
                secretKeyRef:
                  name: sixgun-worker
                  key: token
          # A core for each slot, and memory for a build in each.
          resources:
            requests:
              cpu: "2"
              memory: 2560Mi
            limits:
              memory: 5Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            procMount: Unmasked
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      volumes:
        # The cache of unpacked and built bots.
        - name: tmp
          emptyDir: {}
