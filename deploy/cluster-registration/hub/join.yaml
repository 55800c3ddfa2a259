# For import mode Clusteradm, and Auto on plain Open Cluster Management: join identities and approval.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cluster-registration-join
rules:
  - apiGroups: ['']
    resources: [serviceaccounts]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: ['']
    resources: [serviceaccounts/token]
    verbs: [create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests/approval]
    verbs: [update]
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames: [kubernetes.io/kube-apiserver-client]
    verbs: [approve]
  # The operator can grant a join identity only rights that it holds.
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [get, list, watch, create]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cluster-registration-join
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-registration-join }
subjects:
  - { kind: ServiceAccount, name: operator, namespace: cluster-registration }
