apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: ingress
  namespace: flux-system
spec:
  interval: 10m
  chart:
    spec:
      chart: settings
      sourceRef:
        kind: HelmRepository
        name: charts
  values:
    className: public
