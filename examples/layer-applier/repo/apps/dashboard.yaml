apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: dashboard
spec:
  interval: 10m
  chart:
    spec:
      chart: settings
      sourceRef:
        kind: HelmRepository
        name: charts
  values:
    title: Example
