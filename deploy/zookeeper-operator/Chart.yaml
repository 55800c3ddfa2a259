apiVersion: v2
name: zookeeper-operator
description: A Kubernetes operator that runs Apache ZooKeeper ensembles.
type: application
version: 0.1.0
appVersion: 0.1.0
dependencies:
  - name: quintet
    version: 0.1.0
