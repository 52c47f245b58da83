# Pods on several nodes share these, so name a storageClassName that allows it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: originals}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 50Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: wikis}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
---
# It must outlast the others and the database, since a restore replays it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: ledger}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
