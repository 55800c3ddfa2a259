- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [operator-config]
  verbs: [list, watch]
