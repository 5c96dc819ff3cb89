# One server, PostgreSQL, Prometheus and Grafana. docs/deploy.md has the steps.
name: sixgun

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

services:
  sixgun:
    <<: *service
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    environment:
      SIXGUN_CONFIG: /etc/sixgun/sixgun.toml
      SIXGUN_DATABASE: postgresql://sixgun@postgres/sixgun
      SIXGUN_CLUSTER__ADDRESS: sixgun
      # A proxy on this machine reaches the container from one of Docker's own addresses.
      SIXGUN_TRUSTED_PROXIES: 172.16.0.0/12,192.168.0.0/16
      # Apart from the URL, where some characters would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/compose/.env}
    ports:
      - 127.0.0.1:7600:7600
      - 127.0.0.1:7680:7680
    volumes:
      - ./sixgun.toml:/etc/sixgun/sixgun.toml:ro
      - sixgun:/var/lib/sixgun
    networks: [default, database, workers]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    stop_grace_period: 30s
    depends_on:
      postgres:
        condition: service_healthy

  # Runs submitted bots. docs/workers.md has the steps.
  worker:
    <<: *service
    profiles: [workers]
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
      target: worker
    command: [worker, --server, "plain://sixgun:7600", --slots, "2"]
    environment:
      SIXGUN_WORKER_TOKEN: ${WORKER_TOKEN:-}
    volumes:
      - worker:/tmp
    networks: [workers]
    read_only: true
    cap_drop: [ALL]
    # Docker's defaults forbid making a sandbox. Bots get the sandbox's own filter.
    security_opt:
      - no-new-privileges:true
      - seccomp=unconfined
      # On Ubuntu 24.04, install deploy/apparmor/sixgun-worker, and put its name in .env.
      - apparmor=${WORKER_APPARMOR:-unconfined}
      - systempaths=unconfined
    mem_limit: 6g
    pids_limit: 1024
    stop_grace_period: 30s
    depends_on: [sixgun]

  postgres:
    <<: *service
    image: postgres:15
    environment:
      POSTGRES_USER: sixgun
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/compose/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      # Over TCP, since the server that sets up a new volume answers on its socket and then stops.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sixgun]
      interval: 5s
      start_period: 1m

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    cap_drop: [ALL]

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/compose/.env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/sixgun.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ../grafana/datasource.yml:/etc/grafana/provisioning/datasources/sixgun.yml:ro
      - ../grafana/provider.yml:/etc/grafana/provisioning/dashboards/sixgun.yml:ro
      - ../grafana/dashboard.json:/etc/grafana/dashboards/sixgun.json:ro
      - grafana:/var/lib/grafana
    cap_drop: [ALL]

networks:
  database:
    internal: true
  workers:
    internal: true

volumes:
  sixgun:
  worker:
  postgres:
  prometheus:
  grafana:
