export { type ClusterOptions, type LocalCluster, startCluster } from './cluster.ts';
