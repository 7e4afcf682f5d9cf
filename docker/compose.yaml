# The server, a driver that benchmarks the cache policies on it, Prometheus and Grafana. See docs/compose.md.
# The `z` on each mount from the host has SELinux label it for containers, and does nothing elsewhere.
services:
  server:
    image: ${IMPEL_IMAGE:-impel:local}
    pull_policy: never
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        BASE_IMAGE: ${IMPEL_BASE_IMAGE:-debian:12.11-slim}
    init: true
    restart: on-failure
    cpus: ${IMPEL_CPUS:-0}
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # The Dockerfile has this too, but an image in the OCI format, as Podman builds, cannot carry it.
    healthcheck:
      test: [CMD, impel, list, --server, "http://127.0.0.1:8477", --token-file, /token/token]
      interval: 5s
      timeout: 5s
      retries: 6
    ports: ["${IMPEL_BIND:-127.0.0.1}:${IMPEL_PORT:-8477}:8477"]
    volumes: ["data:/data", "token:/token"]

  driver:
    image: ${IMPEL_IMAGE:-impel:local}
    pull_policy: never
    command: /opt/impel/libexec/driver.sh
    init: true
    # Only to hand the report to the host's user, whose id Compose cannot tell us: see driver.sh.
    user: root
    cap_drop: [ALL]
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID]
    security_opt: ["no-new-privileges:true"]
    healthcheck: { disable: true }
    environment:
      IMPEL_WORKLOADS: ${IMPEL_WORKLOADS:-mixed,cache-churn,unar}
      IMPEL_POLICIES: ${IMPEL_POLICIES:-}
      IMPEL_RUNTIMES: ${IMPEL_RUNTIMES:-}
      IMPEL_BUDGET: ${IMPEL_BUDGET:-}
      IMPEL_DURATION: ${IMPEL_DURATION:-}
      IMPEL_BLOCKS: ${IMPEL_BLOCKS:-}
      IMPEL_LIVE_DURATION: ${IMPEL_LIVE_DURATION:-20s}
      IMPEL_RAMP_BUDGET: ${IMPEL_RAMP_BUDGET:-20s}
      IMPEL_BIND: ${IMPEL_BIND:-127.0.0.1}
      IMPEL_PORT: ${IMPEL_PORT:-8477}
      IMPEL_PROMETHEUS_PORT: ${IMPEL_PROMETHEUS_PORT:-8478}
      IMPEL_GRAFANA_PORT: ${IMPEL_GRAFANA_PORT:-8479}
      IMPEL_REPORTS: ${IMPEL_REPORTS:-./reports}
    volumes:
      - token:/token:ro
      - ${IMPEL_REPORTS:-./reports}:/reports:z
      - ./compose.yaml:/checkout:ro,z
    depends_on:
      server: { condition: service_healthy }
      prometheus: { condition: service_healthy }

  # Prometheus and Grafana run as users of their own, who cannot read a checkout that was made under umask 077.
  # This gives them a copy. It then sleeps, since its end would stop a stack run with --exit-code-from.
  config:
    image: ${IMPEL_IMAGE:-impel:local}
    pull_policy: never
    command:
      - sh
      - -ec
      - |
        rm -rf /config/grafana/dashboards
        cp -RL /checkout/. /config
        mkdir -p /config/grafana/provisioning/alerting /config/grafana/provisioning/plugins
        chmod -R a+rX /config
        touch /run/copied
        trap 'exit 0' TERM
        sleep infinity & wait
    init: true
    user: root
    read_only: true
    network_mode: none
    cap_drop: [ALL]
    cap_add: [DAC_OVERRIDE]
    security_opt: ["no-new-privileges:true"]
    tmpfs: [/run]
    healthcheck:
      test: [CMD, test, -e, /run/copied]
      interval: 2s
      retries: 30
    volumes:
      - ./prometheus.yaml:/checkout/prometheus.yaml:ro,z
      - ../dashboards/prometheus/rules.yaml:/checkout/rules.yaml:ro,z
      - ./grafana/datasources.yaml:/checkout/grafana/provisioning/datasources/impel.yaml:ro,z
      - ./grafana/dashboards.yaml:/checkout/grafana/provisioning/dashboards/impel.yaml:ro,z
      # The stack watches no program, so it leaves that dashboard out.
      - ../dashboards/grafana/live-run.json:/checkout/grafana/dashboards/live-run.json:ro,z
      - ../dashboards/grafana/policies.json:/checkout/grafana/dashboards/policies.json:ro,z
      - config:/config
    # Only so that the image has been built.
    depends_on: [server]

  prometheus:
    image: ${IMPEL_PROMETHEUS_IMAGE:-prom/prometheus:v2.53.4}
    command:
      - --config.file=/config/prometheus.yaml
      - --log.level=warn
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=15d
      - --storage.tsdb.retention.size=2GB
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 5s
      retries: 12
    ports: ["${IMPEL_BIND:-127.0.0.1}:${IMPEL_PROMETHEUS_PORT:-8478}:9090"]
    volumes: ["config:/config:ro", "prometheus:/prometheus"]
    depends_on:
      config: { condition: service_healthy }

  grafana:
    image: ${IMPEL_GRAFANA_IMAGE:-grafana/grafana:11.6.1}
    environment:
      # Anyone who reaches it may look, and nobody can sign in, so there is no password to forget to change.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_PATHS_PROVISIONING: /config/grafana/provisioning
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /config/grafana/dashboards/live-run.json
      GF_DASHBOARDS_MIN_REFRESH_INTERVAL: 1s
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_LOG_LEVEL: warn
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      retries: 12
    ports: ["${IMPEL_BIND:-127.0.0.1}:${IMPEL_GRAFANA_PORT:-8479}:3000"]
    volumes: ["config:/config:ro"]
    # It does not wait for Prometheus to be healthy, as the driver does, so the driver finds it running.
    depends_on:
      config: { condition: service_healthy }
      prometheus: { condition: service_started }

volumes:
  config:
  data:
  token:
  prometheus:
