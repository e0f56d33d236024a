# Temporal on PostgreSQL and its web UI, behind a gateway that asks for a secret, and one worker. See docs/cluster.md.
name: improve

x-password: &password ${POSTGRES_PASSWORD:-temporal}
x-admin-tools: &admin-tools temporalio/admin-tools:1.31.0
x-repository: &repository ${IMPROVE_REPOSITORY:-${PWD}}
x-secret: &secret ${IMPROVE_COMPOSE_SECRET:?set it to a long random text, as docs/cluster.md shows}

services:
  postgres:
    image: postgres:16.10-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    networks: [private]
    healthcheck:
      # Over TCP, because the first start runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]
      interval: 5s
      retries: 24

  schema:
    image: *admin-tools
    depends_on:
      postgres: { condition: service_healthy }
    entrypoint: [/bin/sh, /deploy/schema.sh]
    environment:
      SQL_PASSWORD: *password
    volumes:
      - ./deploy:/deploy:ro
    networks: [private]

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    depends_on:
      schema: { condition: service_completed_successfully }
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      # All of its services are in this one container, whose address changes.
      TEMPORAL_BROADCAST_ADDRESS: 127.0.0.1
      DYNAMIC_CONFIG_FILE_PATH: /deploy/dynamic-config.yaml
      LOG_LEVEL: warn
    volumes:
      - ./deploy:/deploy:ro
    networks: [private]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 5s
      retries: 24

  namespace:
    image: *admin-tools
    depends_on:
      temporal: { condition: service_healthy }
    entrypoint: [/bin/sh, /deploy/namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: default
    volumes:
      - ./deploy:/deploy:ro
    networks: [private]

  ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    depends_on:
      temporal: { condition: service_healthy }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      # The gateway serves plain HTTP on loopback, where a browser may drop a secure cookie, and with it every Signal.
      TEMPORAL_CSRF_COOKIE_INSECURE: "true"
    networks: [private]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]
      interval: 10s
      retries: 12

  gateway:
    image: caddy:2.11.2-alpine
    restart: unless-stopped
    entrypoint: [/bin/sh, /deploy/gateway.sh]
    environment:
      IMPROVE_COMPOSE_SECRET: *secret
    volumes:
      - ./deploy:/deploy:ro
    networks: [default, private]
    ports:
      - 127.0.0.1:7233:7233
      - 127.0.0.1:8233:8233
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 5s
      retries: 24

  worker:
    build:
      context: .
      args:
        WORKER_UID: ${WORKER_UID:-1000}
        WORKER_GID: ${WORKER_GID:-1000}
    hostname: compose
    restart: unless-stopped
    depends_on:
      namespace: { condition: service_completed_successfully }
      gateway: { condition: service_healthy }
    command: [improve, worker, *repository]
    working_dir: *repository
    environment:
      # TEMPORAL_ variables are withheld from agents and commands, so the gateway turns those away.
      TEMPORAL_ADDRESS: gateway:7233
      TEMPORAL_API_KEY: *secret
      TEMPORAL_TLS: "false"
      IMPROVE_UI_URL: http://127.0.0.1:8233
      CODEX_API_KEY:
      GIT_AUTHOR_NAME: &author ${GIT_AUTHOR_NAME:-Improve}
      GIT_AUTHOR_EMAIL: &email ${GIT_AUTHOR_EMAIL:-improve@localhost}
      GIT_COMMITTER_NAME: *author
      GIT_COMMITTER_EMAIL: *email
    volumes:
      - improve:/var/lib/improve
      - codex:/var/lib/codex
      # At the same path inside and outside, since a client names a repository by its path.
      - type: bind
        source: *repository
        target: *repository
    cap_drop: [ALL]
    # Codex's sandbox makes a user namespace and mounts in it. Docker's default profiles forbid both.
    security_opt:
      - seccomp=unconfined
      - apparmor=unconfined
      - no-new-privileges=true

networks:
  default:
  # Nothing in it asks who is calling, so the worker stays out of it.
  private:
    internal: true
    driver_opts:
      # With an address on the bridge, any user of the host could reach its containers.
      com.docker.network.bridge.inhibit_ipv4: "true"

volumes:
  database:
  improve:
  codex:
