# A small cluster: an API that runs no turn, two workers, and PostgreSQL. See docs/cluster.md.
#
#   export POSTGRES_PASSWORD=$(openssl rand -hex 16) API_KEY=$(openssl rand -hex 16)
#   docker compose up --build
#   curl -H "Authorization: Bearer $API_KEY" -H "X-User-Id: ana" http://127.0.0.1:4100/v1/models
#
# It answers with a fake model until you set MODEL and its key, such as deepseek:deepseek-flash and DEEPSEEK_API_KEY.
name: belay

x-node: &node
  build: .
  restart: unless-stopped
  # Longer than the 25 s in which a node hands its turns over.
  stop_grace_period: 30s
  depends_on:
    postgres: { condition: service_healthy }
  configs:
    - { source: belay, target: /project/belay.yaml }
  environment:
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for PostgreSQL}
    API_KEY: ${API_KEY:?choose a key for the API}
    BELAY_MODEL: ${MODEL:-fake:fake}
    DEEPSEEK_API_KEY:
    DASHSCOPE_API_KEY:
    OPENAI_API_KEY:
    ANTHROPIC_API_KEY:

services:
  api:
    <<: *node
    command: [serve]
    ports: ["127.0.0.1:4100:4100"]
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:4100/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      interval: 10s

  worker:
    <<: *node
    command: [worker]
    deploy: { replicas: 2 }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: belay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, belay]
      interval: 2s
      retries: 30

configs:
  belay:
    # One file serves both roles: `belay worker` ignores `worker: false`.
    content: |
      store: postgres://belay@postgres/belay
      auth:
        apiKeys: [{ key: "$$secret:API_KEY", trusted: true }]
      agents:
        assistant:
          filesystem: store
          worker: false

volumes:
  postgres:
