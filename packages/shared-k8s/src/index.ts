// Writing an operator
export { defineResource, type Condition, type Resource } from './api/resource.ts';
export { defineController, type ControllerDefinition, type Watch } from './controller/definition.ts';
export type { Pass } from './controller/pass.ts';
export { runOperator } from './command/operator.ts';
export { toggle } from './command/flags.ts';
export { duration } from './api/duration.ts';
export { Failure, InvalidSpec, messageOf } from './api/failure.ts';
export { StaleView } from './apply/children.ts';
export { conditionOf, type Finding } from './status/conditions.ts';

// Objects
export * from './api/kinds.ts';
export {
  compareVersions,
  controllerOf,
  fingerprint,
  keyOf,
  ownerReference,
  timestamp,
  type Kind,
  type KubeObject,
  type Metadata,
} from './api/objects.ts';
export { parseManifests } from './command/manifests.ts';

// Talking to a cluster
export { Cluster } from './cache/cluster.ts';
export type { Cache } from './cache/store.ts';
export type { Client } from './client/client.ts';
export { ApiError } from './client/api-error.ts';
export { fromFiles, fromText } from './client/kubeconfig.ts';
