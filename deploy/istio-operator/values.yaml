image:
  repository: quintet/istio-operator
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads; any other is a warm standby.
replicas: 1

# Further flags, such as --hub=example.com/istio. See `istio-operator --help`.
args: []
env: []

crds:
  # The CRDs of Istio, MeshGateway and RemoteIstio. Istio's own come with the first control plane.
  install: true

resources:
  requests: { cpu: 50m, memory: 128Mi }
  limits: { memory: 512Mi }

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}

# For a file such as that of --istio-crds-file.
volumes: []
volumeMounts: []
