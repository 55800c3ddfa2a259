apiVersion: v2
name: quintet-monitoring
description: Alert rules and a Grafana dashboard for all Quintet operators in a cluster.
type: application
version: 0.1.0
