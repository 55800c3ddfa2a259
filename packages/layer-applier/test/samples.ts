import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { parseManifests } from '@quintet/shared-k8s';
import { referenceData } from '@quintet/test-kit';

export const upstream = (...parts: string[]) => referenceData('layers/upstream', ...parts);

/** The first document of one of Kraan's or Flux's samples. */
export const sample = async (name: string) => parseManifests(await readFile(upstream('samples', name)))[0];

/** The files of the repository that Kraan's chain of four layers points at. */
export async function sampleRepository(): Promise<Record<string, string>> {
  const root = upstream('samples/repo');
  const names = (await readdir(root, { recursive: true })).filter((name) => name.endsWith('.yaml'));
  return Object.fromEntries(
    await Promise.all(names.map(async (name) => [name, await readFile(path.join(root, name), 'utf8')])),
  );
}
