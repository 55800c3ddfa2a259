import { existsSync, globSync, readFileSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { execa } from 'execa';
import { buildLayer, type Layer } from './layer.ts';

/** The conda environment that this Node belongs to. */
export const ENVIRONMENT = resolve(process.execPath, '../..');

/** The licence texts of the packages that these files come from. `make setup` gathers them in share/licenses. */
function licencesOf(files: string[]): string[] {
  return globSync(join(ENVIRONMENT, 'conda-meta/*.json')).flatMap((record) => {
    const { files: owned } = JSON.parse(readFileSync(record, 'utf8')) as { files: string[] };
    if (!files.some((file) => owned.includes(file))) return [];
    const gathered = `share/licenses/${basename(record, '.json')}`;
    const installed = owned.filter((file) => file.startsWith('share/licenses/'));
    return existsSync(join(ENVIRONMENT, gathered)) ? [gathered] : installed;
  });
}

/**
 * A program of `environment.yml` with its libraries and their licences.
 * conda's programs look for libraries in `../lib`, so they work from `/usr/local`.
 */
export async function programLayer(name: string): Promise<Layer> {
  const program = join(ENVIRONMENT, 'bin', name);
  if (!existsSync(program)) throw new Error(`${program} is missing: add its package to environment.yml.`);
  // ldd fails on a static program, which needs no library.
  const { stdout } = await execa({ reject: false })`ldd ${program}`;
  const libraries = [...stdout.matchAll(/=> (.+) \(0x/g)].map(([, path = '']) => resolve(path));
  const files = [program, ...libraries]
    .filter((path) => path.startsWith(`${ENVIRONMENT}/`))
    .map((path) => relative(ENVIRONMENT, path));
  const copies = [...files, ...licencesOf(files)].map((file) => [
    join('/usr/local', file),
    join(ENVIRONMENT, file),
  ]);
  return buildLayer({ copy: Object.fromEntries(copies) as Record<string, string> });
}
