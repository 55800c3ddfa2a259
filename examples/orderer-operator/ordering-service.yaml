# Three Raft nodes, enrolled at a Fabric CA where orderer1 to orderer3 are registered with type `orderer`.
# The Secret orderer-credentials holds their passwords, and under ca.crt what to trust for the CA's TLS.
apiVersion: ibp.com/v1beta1
kind: IBPOrderer
metadata:
  name: ordering
spec:
  license: { accept: true }
  version: 2.5.16
  domain: cluster.test
  mspID: OrdererMSP
  orgName: OrdererOrg
  ordererType: etcdraft
  useChannelLess: true
  manageNodes: true
  clusterSize: 3
  clustersecret:
    - enrollment:
        component:
          cahost: ca.cluster.test
          caport: '443'
          caname: ca
          catls: { cacertRef: { name: orderer-credentials, key: ca.crt } }
          enrollid: orderer1
          enrollsecretRef: { name: orderer-credentials, key: orderer1 }
        tls:
          cahost: ca.cluster.test
          caport: '443'
          caname: tlsca
          catls: { cacertRef: { name: orderer-credentials, key: ca.crt } }
          enrollid: orderer1
          enrollsecretRef: { name: orderer-credentials, key: orderer1 }
    - enrollment:
        component:
          cahost: ca.cluster.test
          caport: '443'
          caname: ca
          catls: { cacertRef: { name: orderer-credentials, key: ca.crt } }
          enrollid: orderer2
          enrollsecretRef: { name: orderer-credentials, key: orderer2 }
        tls:
          cahost: ca.cluster.test
          caport: '443'
          caname: tlsca
          catls: { cacertRef: { name: orderer-credentials, key: ca.crt } }
          enrollid: orderer2
          enrollsecretRef: { name: orderer-credentials, key: orderer2 }
    - enrollment:
        component:
          cahost: ca.cluster.test
          caport: '443'
          caname: ca
          catls: { cacertRef: { name: orderer-credentials, key: ca.crt } }
          enrollid: orderer3
          enrollsecretRef: { name: orderer-credentials, key: orderer3 }
        tls:
          cahost: ca.cluster.test
          caport: '443'
          caname: tlsca
          catls: { cacertRef: { name: orderer-credentials, key: ca.crt } }
          enrollid: orderer3
          enrollsecretRef: { name: orderer-credentials, key: orderer3 }
  # Small enough for the local cluster, which counts no ephemeral storage.
  resources:
    init: { requests: { cpu: 10m, memory: 10M, ephemeral-storage: 0 } }
    orderer: { requests: { cpu: 10m, ephemeral-storage: 0 } }
  pod:
    proxy: false
    readiness: { initialDelaySeconds: 0, periodSeconds: 2 }
