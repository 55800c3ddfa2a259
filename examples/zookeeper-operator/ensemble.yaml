# Every field has a default: this is three members, each on a 20Gi volume.
apiVersion: zookeeper.pravega.io/v1beta1
kind: ZookeeperCluster
metadata:
  name: example
