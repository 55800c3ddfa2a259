import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { ROOT } from '@quintet/test-kit';
import type { Part, Stage } from '../../part.ts';

export const NAMESPACE = 'flux-system';

const REPOSITORY = path.join(ROOT, 'examples/layer-applier/repo');

/** Flux's share of the demo, real or not. */
export interface Flux extends Pick<Part, 'neighbours' | 'images' | 'drive' | 'prove'> {
  start(stage: Stage): Promise<void>;
}

/** The files of the example's Git repository, by path. */
export async function exampleFiles(): Promise<Record<string, Buffer>> {
  const names = (await readdir(REPOSITORY, { recursive: true })).filter((name) => name.endsWith('.yaml'));
  return Object.fromEntries(
    await Promise.all(
      names.map(async (name) => [name, await readFile(path.join(REPOSITORY, name))] as const),
    ),
  );
}
