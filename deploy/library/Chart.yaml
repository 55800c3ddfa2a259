apiVersion: v2
name: quintet
description: The Deployment, RBAC, CRDs, network policy and metrics Service that every Quintet operator's chart is made of.
type: library
version: 0.1.0
