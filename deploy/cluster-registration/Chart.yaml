apiVersion: v2
name: cluster-registration
description: A Kubernetes operator that lets tenants join their own clusters to an Open Cluster Management hub.
type: application
version: 0.1.0
appVersion: 0.1.0
dependencies:
  - name: quintet
    version: 0.1.0
