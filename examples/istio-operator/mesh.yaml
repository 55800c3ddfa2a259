apiVersion: v1
kind: Namespace
metadata:
  name: istio-system
---
apiVersion: v1
kind: Namespace
metadata:
  name: meshed
---
apiVersion: istio.banzaicloud.io/v1beta1
kind: Istio
metadata:
  name: example
  namespace: istio-system
spec:
  version: '1.30'
  meshPolicy:
    mtlsMode: STRICT
  autoInjectionNamespaces: [meshed]
