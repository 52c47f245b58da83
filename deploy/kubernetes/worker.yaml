apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  replicas: 2
  # Two versions would each derive again what the other stored.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9101"}
    spec:
      containers:
        - name: bible
          args: [bible, worker, --host, 0.0.0.0, --metrics-port, "9101"]
          ports:
            - {name: metrics, containerPort: 9101}
          startupProbe: {httpGet: {path: /livez, port: metrics}, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 360}
          readinessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /livez, port: metrics}, timeoutSeconds: 10, failureThreshold: 6}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            # Above BIBLE_PARSE_MEGABYTES, so that one huge file is skipped and does not end the pod.
            limits: {memory: 6Gi}
          volumeMounts:
            - {name: originals, mountPath: /var/lib/originals}
            - {name: ledger, mountPath: /var/lib/ledger}
      volumes:
        - {name: home, persistentVolumeClaim: {claimName: wikis}}
        - {name: originals, persistentVolumeClaim: {claimName: originals}}
        - {name: ledger, persistentVolumeClaim: {claimName: ledger}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
