apiVersion: apps/v1
kind: Deployment
metadata:
  name: sixgun
  labels:
    app.kubernetes.io/name: sixgun
spec:
  replicas: 3
  # Time for a ladder to settle on one node before the next is stopped.
  minReadySeconds: 15
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: sixgun
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sixgun
    spec:
      # Otherwise the Service would set SIXGUN_PORT=tcp://..., which the server reads as its port.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: sixgun
      containers:
        - name: sixgun
          image: sixgun
          env:
            - name: SIXGUN_CONFIG
              value: /etc/sixgun/sixgun.toml
            - name: SIXGUN_DATABASE
              valueFrom:
                secretKeyRef:
                  name: sixgun-database
                  key: url
            - name: SIXGUN_CLUSTER__ADDRESS
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
          ports:
            - name: grpc
              containerPort: 7600
            - name: http
              containerPort: 7680
            - name: cluster
              containerPort: 7601
          # Ten minutes, for a migration or a long journal.
          startupProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          # This leaves the database out, since a restart would not bring it back.
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 2
          lifecycle:
            # The pod leaves the Service before its bots are told to dial again.
            preStop:
              exec:
                command: [sleep, "5"]
          # A CPU limit would show as turn latency.
          resources:
            requests:
              cpu: "1"
              memory: 512Mi
            limits:
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: config
              mountPath: /etc/sixgun
              readOnly: true
            - name: data
              mountPath: /var/lib/sixgun
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: config
          configMap:
            name: sixgun
        # With PostgreSQL, the data folder holds nothing that must outlast the pod.
        - name: data
          emptyDir: {}
        - name: tmp
          emptyDir: {}
