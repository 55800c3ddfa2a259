import { globSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from '@quintet/test-kit';

export interface Manifest {
  name: string;
  version: string;
  description: string;
  bin?: Record<string, string>;
}

/** The package.json of a folder under packages/, as it is on disk now. */
export const manifestOf = (folder: string): Manifest =>
  JSON.parse(readFileSync(path.join(ROOT, 'packages', folder, 'package.json'), 'utf8')) as Manifest;

/** The packages that have a command. */
export const OPERATORS = globSync('*', { cwd: path.join(ROOT, 'packages') })
  .filter((folder) => manifestOf(folder).bin)
  .sort();
