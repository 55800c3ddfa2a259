export { StaleView } from './children.ts';
