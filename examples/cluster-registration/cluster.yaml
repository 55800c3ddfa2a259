# The kubeconfig may edit two namespaces of the cluster, its token lasts a day, and Argo CD gets a copy.
apiVersion: singapore.open-cluster-management.io/v1alpha1
kind: RegisteredCluster
metadata:
  name: shop
spec:
  access:
    clusterRole: edit
    namespaces: [storefront, checkout]
  tokenValidity: 24h
  outputs:
    argoCD: true
