export { positiveDuration, toggle } from './flags.ts';
export { parseManifests, printManifests } from './manifests.ts';
export { runOperator } from './operator.ts';
export { withoutNulls, type Declared } from './render.ts';
