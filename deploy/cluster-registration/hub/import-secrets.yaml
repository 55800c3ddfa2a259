# For import modes ImportSecret and Auto. RBAC cannot select by label, so this covers every Secret of the hub.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cluster-registration-import-secrets
rules:
  - apiGroups: ['']
    resources: [secrets]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cluster-registration-import-secrets
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-registration-import-secrets }
subjects:
  - { kind: ServiceAccount, name: operator, namespace: cluster-registration }
