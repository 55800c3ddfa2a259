export { conditionOf, type Finding } from './conditions.ts';
