image:
  repository: quintet/layer-applier
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads; any other is a warm standby.
replicas: 2

# Further flags, such as --runtime-namespace=flux-system. See `layer-applier --help`.
args: []
env: []

crds:
  # Turn off for a second release in the same cluster, such as another shard.
  install: true

# Rights beyond Flux's kinds, for layers with `manage: All`. Each kind needs get, list, watch, create, patch
# and delete. Whoever can commit to such a layer gets these rights.
extraRules: []

# Scratch space for artifacts: up to twice the unpacked size of all sources in use.
volumes:
  - { name: scratch, emptyDir: {} }
volumeMounts:
  - { name: scratch, mountPath: /tmp }

networkPolicy:
  # Closes the operator's pods to all but what they serve. It does not limit what they call.
  enabled: true
  # Who may read the metrics.
  metricsFrom:
    - podSelector: {}
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }
  # Flux's namespace, if its own policies keep out other namespaces and the operator runs in one.
  # The chart then adds a policy there that lets the operator fetch artifacts.
  fluxNamespace: ''

serviceMonitor:
  # Needs the Prometheus Operator's CRDs.
  enabled: false
  # Those that your Prometheus selects ServiceMonitors by.
  labels: {}
  interval: 30s

resources:
  requests: { cpu: 50m, memory: 160Mi }
  limits: { memory: 768Mi }

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ''
