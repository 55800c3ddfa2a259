export { toggle } from './flags.ts';
export { parseManifests } from './manifests.ts';
export { runOperator } from './operator.ts';
