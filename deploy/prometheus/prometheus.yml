# An example for Prometheus. Mount the repository's alerts/ folder at /etc/prometheus/alerts.
global:
  # The exporter polls every 15s. A slower scrape can miss a short episode of shedding.
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - /etc/prometheus/alerts/*.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  # The rules select this job name.
  - job_name: celld-exporter
    # The exporter's namespace and pod labels name celld's nodes. Without this, a target's own
    # labels, such as Kubernetes discovery adds, would rename them exported_namespace and exported_pod.
    honor_labels: true
    static_configs:
      # List every replica, not a load balancer: a standby exports no fleet.
      - targets: ["celld-exporter:10810"]
