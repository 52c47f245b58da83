# Copy this to secret.yaml and fill it in, or have your secret manager make the same.
# No process starts with these values.
apiVersion: v1
kind: Secret
metadata: {name: secrets, namespace: company-bible}
stringData:
  # postgresql://USER:PASSWORD@HOST/NAME
  BIBLE_DATABASE_URL: replace
  # From `openssl rand -hex 32`. Without it, stored credentials are lost.
  BIBLE_SECRET_KEY: replace
