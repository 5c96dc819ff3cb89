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
        # On Ubuntu 24.04 nodes, Unconfined may not use user namespaces. There, install
        # deploy/apparmor/sixgun-worker on each node, and write instead:
        #   {type: Localhost, localhostProfile: sixgun-worker}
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
          # At the memory limit the kernel ends the whole container, and not just a bot, unless the
          # kubelet has singleProcessOOMKill. So the limit is out of reach of bots that keep to
          # theirs: for each slot a build's 2 GiB and half of one more, and 1 GiB for the worker.
          # The request is the same, so that a node that runs short does not pick this pod.
          # There is no limit on the processor, which would pause bots on their turns.
          resources:
            requests:
              cpu: "2"
              memory: 6Gi
              ephemeral-storage: 8Gi
            limits:
              memory: 6Gi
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
