# The certificate of the SPIFFE endpoint.
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
