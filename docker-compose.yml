# A department's SegJury. docs/deployment.md says what goes into .env and tls/.
name: segjury

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # which rotates

x-segjury: &segjury
  <<: *confined
  image: segjury
  pull_policy: never
  user: "10001:10001"
  init: true
  env_file: .env # any further setting
  environment:
    SEGJURY_HOME: /srv/segjury
    SEGJURY_URL: ${SEGJURY_URL:?Put the address of the site into .env}
    SEGJURY_PROXY: 0.0.0.0/0 # the port is not published, so only this host can reach it
    SEGJURY_DATABASE_URL: postgres://segjury@database:5432/segjury
    PGPASSWORD: ${POSTGRES_PASSWORD:?Put a new password into .env}
    SEGJURY_BROKER_URL: redis://:${REDIS_PASSWORD:?Put a new password into .env}@broker:6379/0
  volumes: ["home:/srv/segjury"]
  networks: [front, back]

x-checked: &checked
  interval: 30s
  timeout: 30s
  start_period: 5m

x-batch-worker: &batch-worker
  <<: *segjury
  command: [segjury, worker, --queue, batch]
  cpu_shares: 128 # of the usual 1024, so that pages come before the network
  depends_on:
    web: { condition: service_healthy }
  healthcheck:
    <<: *checked
    test: [CMD, segjury, health, --queue, batch]

services:
  proxy:
    <<: *confined
    image: caddy:2.11
    user: "10001:10001"
    cap_add: [NET_BIND_SERVICE] # the image's program asks for it, and will not start without
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    environment:
      XDG_CONFIG_HOME: /run/caddy
      XDG_DATA_HOME: /run/caddy
      # Docker hands each container the host's web proxy. Caddy would send it every request, in clear.
      HTTP_PROXY: ""
      http_proxy: ""
    tmpfs: ["/run/caddy:mode=1777"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - ./tls:/etc/segjury:ro
    ports: ["${HTTPS_PORT:-443}:8443"]
    networks: [front]
    depends_on:
      web: { condition: service_healthy }
    healthcheck:
      <<: *checked
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/"]

  web:
    <<: *segjury
    build: .
    command:
      [segjury, serve, --host, 0.0.0.0, --port, "8000", --no-workers, --web-processes, "2"]
    depends_on:
      database: { condition: service_healthy }
      broker: { condition: service_healthy }
    healthcheck:
      <<: *checked
      test: [CMD, segjury, health, --port, "8000"]

  worker: *batch-worker

  gpu-worker:
    <<: *batch-worker
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  interactive-worker:
    <<: *batch-worker
    command: [segjury, worker, --queue, interactive]
    cpu_shares: 1024
    healthcheck:
      <<: *checked
      test: [CMD, segjury, health, --queue, interactive]

  database:
    <<: *confined
    image: postgres:17
    user: postgres
    command:
      - postgres
      - --listen_addresses=0.0.0.0
      - --port=5432
      # An error would quote the statement and the row.
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    environment:
      PGDATA: /var/lib/postgresql/data
      POSTGRES_USER: segjury
      POSTGRES_DB: segjury
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a new password into .env}
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [back]
    shm_size: 256m
    stop_grace_period: 1m
    healthcheck:
      <<: *checked
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=segjury]

  broker:
    <<: *confined
    image: redis:7.2
    user: redis
    # It carries only job numbers, and lost ones are sent again, so it keeps nothing on disk.
    command:
      - redis-server
      - --bind
      - 0.0.0.0
      - --port
      - "6379"
      - --save
      - ""
      - --requirepass
      - ${REDIS_PASSWORD:?Put a new password into .env}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Put a new password into .env}
    networks: [back]
    healthcheck:
      <<: *checked
      test: [CMD, redis-cli, -e, -p, "6379", ping]

networks:
  front:
  back:
    internal: true

volumes:
  home:
  database:
