rules:
  # Needs the Prometheus Operator's CRDs. Without them, give alerts.yaml to Prometheus as a rule file.
  enabled: true
  # Those that your Prometheus selects PrometheusRules by.
  labels: {}
  # Where you publish docs/runbook.md. Each alert then links to its entry.
  runbookURL: ''

dashboard:
  enabled: true
  # Those that Grafana's sidecar selects ConfigMaps by.
  labels: { grafana_dashboard: '1' }
