apiVersion: 1
providers:
  - name: driftvec
    type: file
    options:
      path: /etc/grafana/dashboards
