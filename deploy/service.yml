# The name `driftvec` for the daemon of pod.yml or rayjob.yml. deploy/prometheus/prometheus.yml scrapes it.
apiVersion: v1
kind: Service
metadata:
  name: driftvec
spec:
  selector: {app: driftvec}
  # The metrics and the store's answers are wanted most while the actors are not ready.
  publishNotReadyAddresses: true
  ports:
    - {name: metrics, port: 9464}
    - {name: http, port: 8350}
