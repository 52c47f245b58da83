# One machine: see docs/admin/deploying.md.
name: company-bible

x-bible: &bible
  image: company-bible:0.1.0
  pull_policy: never
  env_file: .env
  environment:
    BIBLE_DATABASE_URL: postgresql://bible:${POSTGRES_PASSWORD:?set it in .env}@postgres/bible
    BIBLE_SECRET_KEY: ${BIBLE_SECRET_KEY:?set it in .env}
    BIBLE_LEDGER: /var/lib/ledger/ledger.jsonl
    BIBLE_FOLDER_ROOTS: /sources
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 40s
  logging: &logging
    driver: local
  depends_on:
    postgres: {condition: service_healthy}

x-patience: &patience
  interval: 10s
  timeout: 10s
  retries: 3
  # A long migration comes before the first answer.
  start_period: 10m

services:
  app:
    <<: *bible
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        MULTILINGUAL: ${MULTILINGUAL:-false}
        PACKAGES: ${PACKAGES:-}
    command: [bible, serve, --no-worker, --host, 0.0.0.0, --metrics-port, "9100"]
    ports: ["${LISTEN:-127.0.0.1:8000}:8000"]
    volumes:
      - originals:/var/lib/originals
      - ledger:/var/lib/ledger
      - ${SOURCES:-./sources}:/sources:ro
    # It needs no repos, so its home is not kept.
    tmpfs: [/tmp, "/var/lib/bible:uid=10001,gid=10001,mode=0700"]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *bible
    command: [bible, worker, --host, 0.0.0.0, --metrics-port, "9101"]
    volumes:
      - home:/var/lib/bible
      - originals:/var/lib/originals
      - ledger:/var/lib/ledger
      - ${SOURCES:-./sources}:/sources:ro
    tmpfs: [/tmp]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:9101/healthz')"]

  postgres:
    image: pgvector/pgvector:0.8.6-pg18-bookworm
    command:
      - postgres
      # The app takes up to 20, each worker 28, and each command 20.
      - --max_connections=200
      - --shared_buffers=512MB
      # Failed statements would put source text in the log.
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    environment:
      POSTGRES_USER: bible
      POSTGRES_DB: bible
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C
    # Parallel queries need more than Docker's 64 MB.
    shm_size: 1gb
    volumes: ["postgres:/var/lib/postgresql"]
    restart: unless-stopped
    stop_grace_period: 1m
    logging: *logging
    healthcheck:
      <<: *patience
      # Over TCP, since the image's first, temporary server answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, bible]

volumes:
  home:
  originals:
  # It must outlast the others, since a restore replays it.
  ledger:
  postgres:
