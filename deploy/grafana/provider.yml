apiVersion: 1

providers:
  - name: Sixgun
    type: file
    options:
      path: /etc/grafana/dashboards
