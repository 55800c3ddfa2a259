// What the demo and the benchmark share with the tests.
export { hubConfig } from '../src/api/hub-config.ts';
export { ACCOUNT, ADD_ON_NAMESPACE } from '../src/api/names.ts';
export { registeredCluster, type RegisteredCluster } from '../src/api/registered-cluster.ts';
export { works } from '../src/ocm/kinds.ts';
export { kubeconfig } from '../src/resources/local.ts';
export * from './certificates.ts';
export * from './crds.ts';
export * from './hub.ts';
export * from './real-ocm.ts';
export * from './stand-in-hub.ts';
export * from './tenant.ts';
export * from './world.ts';
