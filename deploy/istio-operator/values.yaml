image:
  repository: quintet/istio-operator
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads; any other is a warm standby.
replicas: 2

# Further flags, such as --hub=example.com/istio. See `istio-operator --help`.
args: []
env: []

crds:
  # The CRDs of Istio, MeshGateway and RemoteIstio. Istio's own come with the first control plane.
  install: true

networkPolicy:
  # Closes the operator's pods to all but what they serve. It does not limit what they call.
  enabled: true
  # Who may read the metrics.
  metricsFrom:
    - podSelector: {}
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }

serviceMonitor:
  # Needs the Prometheus Operator's CRDs.
  enabled: false
  # Those that your Prometheus selects ServiceMonitors by.
  labels: {}
  interval: 30s

resources:
  requests: { cpu: 50m, memory: 128Mi }
  limits: { memory: 512Mi }

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ''

# For a file such as that of --istio-crds-file.
volumes: []
volumeMounts: []
