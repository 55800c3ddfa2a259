import type { Part, Stage } from '../../part.ts';

/** Flux's share of the demo, real or not. */
export interface Flux extends Pick<Part, 'neighbours' | 'images' | 'drive' | 'prove'> {
  start(stage: Stage): Promise<void>;
}
