# Two layers over a Git repository that holds the folder repo/. Point the URL at your own.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: addons
  namespace: flux-system
spec:
  interval: 1m
  url: http://git.flux-system.svc/cgi-bin/git/addons
  ref:
    branch: main
---
apiVersion: kraan.io/v1alpha1
kind: AddonsLayer
metadata:
  name: base
spec:
  version: 1.0.0
  source:
    name: addons
    namespace: flux-system
    path: ./base
  prereqs:
    k8sVersion: v1.30
---
apiVersion: kraan.io/v1alpha1
kind: AddonsLayer
metadata:
  name: apps
spec:
  version: 1.0.0
  source:
    name: addons
    namespace: flux-system
    path: ./apps
  prereqs:
    dependsOn:
      - base@>=1
