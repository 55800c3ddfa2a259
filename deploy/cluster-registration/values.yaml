image:
  repository: quintet/cluster-registration
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads; any other is a warm standby.
replicas: 1

# Further flags, such as --require-access. See `cluster-registration --help`.
args: []
env: []

crds:
  # Turn off for a second release in the same cluster, such as another shard.
  install: true

resources:
  requests: { cpu: 50m, memory: 128Mi }
  limits: { memory: 512Mi }

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
