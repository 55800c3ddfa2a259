apiVersion: v2
name: orderer-operator
description: A Kubernetes operator that runs Hyperledger Fabric ordering services.
type: application
version: 0.1.0
appVersion: 0.1.0
dependencies:
  - name: quintet
    version: 0.1.0
