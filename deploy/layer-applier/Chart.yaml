apiVersion: v2
name: layer-applier
description: A Kubernetes operator that installs ordered layers of Flux HelmReleases.
type: application
version: 0.1.0
appVersion: 0.1.0
dependencies:
  - name: quintet
    version: 0.1.0
