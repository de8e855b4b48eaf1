# The exporter, Prometheus, Alertmanager and Grafana, wired together and published on loopback.
#
#   docker compose up                     shows simulated fleets
#   CELLD_MODE=serve docker compose up    watches the nodes in config/config.yml
#
# Each mode is a project with its own volumes, so simulated data never mixes with real data.
name: celld-${CELLD_MODE:-demo}

services:
  celld-exporter:
    build: ../..
    command: ["${CELLD_MODE:-demo}"]
    environment:
      CELLD_EXPORTER_CONFIG_FILE: /etc/celld-exporter/config.yml
      CELLD_EXPORTER_DATA_DIR: /data
      CELLD_EXPORTER_WEB_LISTEN_ADDRESS: ":10810"
      CELLD_EXPORTER_WEB_EXTERNAL_URL: http://localhost:10810
    volumes:
      # A folder, since a mount of one file misses the edits of an editor that replaces it.
      - ./config:/etc/celld-exporter:ro
      - history:/data
    ports: ["127.0.0.1:10810:10810"]
    extra_hosts: ["host.docker.internal:host-gateway"]
    read_only: true
    tmpfs: ["/tmp:mode=1777"]
    <<: &confined
      restart: unless-stopped
      cap_drop: [ALL]
      security_opt: ["no-new-privileges:true"]

  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=30d
      - --web.external-url=http://localhost:9090
    volumes:
      - ../prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../../alerts:/etc/prometheus/alerts:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]
    <<: *confined

  alertmanager:
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
      - --web.external-url=http://localhost:9093
    volumes:
      - ../alertmanager:/etc/alertmanager:ro
      - alertmanager:/alertmanager
    ports: ["127.0.0.1:9093:9093"]
    <<: *confined

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      # Viewing needs no login. Remove this before you publish the port beyond loopback.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/celld/celld-fleets.json
    volumes:
      - ../grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../../dashboards:/etc/grafana/dashboards/celld:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    <<: *confined

volumes:
  history:
  prometheus:
  alertmanager:
  grafana:
