apiVersion: v2
name: istio-operator
description: A Kubernetes operator that installs, upgrades, repairs and removes Istio.
type: application
version: 0.1.0
appVersion: 0.1.0
dependencies:
  - name: quintet
    version: 0.1.0
