# Bind it with a RoleBinding in a tenant's namespace. It leaves out the status, which only the operator may write.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cluster-registration-tenant
rules:
  - apiGroups: [singapore.open-cluster-management.io]
    resources: [registeredclusters]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: ['']
    resources: [secrets, events]
    verbs: [get, list, watch]
