# A cluster, with a Postgres of your own: see docs/admin/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: company-bible
labels:
  - pairs: {app.kubernetes.io/name: company-bible}
    includeSelectors: true
resources: [namespace.yaml, volumes.yaml, migrate.yaml, api.yaml, worker.yaml]
images:
  # Where you pushed what deploy/Dockerfile builds.
  - {name: company-bible, newName: registry.example.com/company-bible, newTag: 0.1.0}
configMapGenerator:
  # Any setting of docs/reference/settings.md that is no secret. A change restarts the pods.
  - name: settings
    literals:
      - BIBLE_PUBLIC_URL=https://bible.example.com
      - BIBLE_LEDGER=/var/lib/ledger/ledger.jsonl
      # The addresses of your ingress. Without them, everyone shares one limit on sign-ins.
      - FORWARDED_ALLOW_IPS=127.0.0.1
patches:
  - path: pod.yaml
    target: {kind: Deployment|Job}
