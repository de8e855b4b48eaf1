# Mount the repository's dashboards/ folder at the path below.
apiVersion: 1
providers:
  - name: celld
    folder: celld
    type: file
    options:
      path: /etc/grafana/dashboards/celld
