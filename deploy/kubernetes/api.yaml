apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/component: api}
  template:
    metadata:
      labels: {app.kubernetes.io/component: api}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9100"}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: api}
      containers:
        - name: bible
          args: [bible, serve, --no-worker, --host, 0.0.0.0, --metrics-port, "9100"]
          ports:
            - {name: http, containerPort: 8000}
            - {name: metrics, containerPort: 9100}
          # Half an hour, since a long migration comes before the first answer.
          startupProbe: {httpGet: {path: /livez, port: http}, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 360}
          readinessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5}
          # Not /healthz: a restart does not bring the database back.
          livenessProbe: {httpGet: {path: /livez, port: http}, timeoutSeconds: 5, failureThreshold: 6}
          lifecycle:
            # Requests still come until the Service has dropped the pod.
            preStop: {exec: {command: [sleep, "5"]}}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 3Gi}
          volumeMounts:
            - {name: originals, mountPath: /var/lib/originals}
            - {name: ledger, mountPath: /var/lib/ledger}
      volumes:
        - {name: home, emptyDir: {}}
        - {name: originals, persistentVolumeClaim: {claimName: originals}}
        - {name: ledger, persistentVolumeClaim: {claimName: ledger}}
---
apiVersion: v1
kind: Service
metadata: {name: api}
spec:
  selector: {app.kubernetes.io/component: api}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: api}
