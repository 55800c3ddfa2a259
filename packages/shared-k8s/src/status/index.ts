export { clip, conditionOf, type Finding } from './conditions.ts';
