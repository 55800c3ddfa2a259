export { type ClusterOptions, type LocalCluster, startCluster } from './cluster.ts';
export { INGRESS_DOMAIN, NODE } from './layout.ts';
