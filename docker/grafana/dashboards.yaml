apiVersion: 1
providers:
  - name: impel
    type: file
    options:
      path: /etc/grafana/dashboards
