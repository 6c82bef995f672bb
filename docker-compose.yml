# A stack like production, for the nightly run. `npm run nightly:stage` prepares what the images are built from, and
# `npm run test:nightly` supplies new secrets and free ports. See docs/attach.md.

x-server: &server
  build:
    context: nightly/staged/servers
    args: &node-image
      NODE_IMAGE: ${NODE_IMAGE:-node:24-bookworm-slim}
  init: true

x-health: &health
  interval: 3s
  timeout: 15s
  retries: 5
  start_period: 5m

services:
  postgres:
    image: ${POSTGRES_IMAGE:-postgres:15}
    environment:
      # The default path changed in Postgres 18, whose image refuses a volume at the old one.
      PGDATA: /audit/data
      POSTGRES_USER: audit
      POSTGRES_DB: audit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes: ["postgres:/audit"]
    healthcheck:
      <<: *health
      # Over TCP, because the server that creates the database listens on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=audit]

  gateway:
    image: dispatch-probe-nightly/gateway
    build:
      context: nightly/staged/gateway
      args: *node-image
    init: true
    environment:
      OPENCLAW_GATEWAY_TOKEN: ${GATEWAY_TOKEN:?}
      DISPATCH_PROBE_DATABASE_URL: postgres://audit:${POSTGRES_PASSWORD:?}@postgres:5432/audit
      ODOO_API_KEY: ${ODOO_API_KEY:?}
      GMAIL_ACCESS_TOKEN: ${GMAIL_ACCESS_TOKEN:?}
      BRAVE_API_KEY: ${BRAVE_API_KEY:?}
    ports: ["127.0.0.1:${GATEWAY_PORT:-18789}:18789"]
    volumes: ["gateway:/home/node"]
    healthcheck:
      <<: *health
      test: [CMD, bash, /opt/healthy.sh, "18789", /readyz]

  model:
    <<: *server
    image: dispatch-probe-nightly/model
    command: [node, model.mjs]
    ports: ["127.0.0.1:${MODEL_PORT:-11434}:8080"]
    healthcheck:
      <<: *health
      test: [CMD, bash, /opt/healthy.sh, "8080", /api/tags]

  odoo:
    <<: *server
    image: dispatch-probe-nightly/odoo
    command: [node, odoo.mjs]
    environment:
      ODOO_API_KEY: ${ODOO_API_KEY:?}
    ports: ["127.0.0.1:${ODOO_PORT:-8081}:8080"]
    healthcheck: &mock-health
      <<: *health
      test: [CMD, bash, /opt/healthy.sh, "8080", /health]

  gmail:
    <<: *server
    image: dispatch-probe-nightly/gmail
    command: [node, gmail.mjs]
    environment:
      GMAIL_ACCESS_TOKEN: ${GMAIL_ACCESS_TOKEN:?}
    ports: ["127.0.0.1:${GMAIL_PORT:-8082}:8080"]
    healthcheck: *mock-health

  brave:
    <<: *server
    image: dispatch-probe-nightly/brave
    command: [node, brave.mjs]
    environment:
      BRAVE_API_KEY: ${BRAVE_API_KEY:?}
    ports: ["127.0.0.1:${BRAVE_PORT:-8083}:8080"]
    healthcheck: *mock-health

volumes:
  postgres:
  gateway:
