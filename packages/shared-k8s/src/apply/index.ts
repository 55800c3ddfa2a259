export { StaleView } from './children.ts';
export { hasDrifted } from './drift.ts';
