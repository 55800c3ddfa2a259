# The Secret lies beside it, in the operator's namespace, with the hub's kubeconfig under the key kubeconfig.
apiVersion: singapore.open-cluster-management.io/v1alpha1
kind: HubConfig
metadata:
  name: hub
  namespace: quintet-system
spec:
  kubeConfigSecretRef:
    name: hub
