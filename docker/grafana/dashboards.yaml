apiVersion: 1
providers:
  - name: impel
    type: file
    options:
      path: /config/grafana/dashboards
