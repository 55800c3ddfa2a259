import { mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { printManifests } from '@quintet/shared-k8s';
import { bundleOf } from '@quintet/test-kit';
import { execa } from 'execa';
import type { Entrant } from '../bench.ts';
import { FIGURES, namesOf, timed, type Figure } from '../measure.ts';

/** The whole command, from the start of Node to the last line of output. */
export async function* render({ operator, scenario }: Entrant, size: number): AsyncGenerator<Figure> {
  await using folder = await mkdtempDisposable(path.join(tmpdir(), 'quintet-render-'));
  const input = printManifests(await scenario.renderInput(namesOf('rendered', size), folder.path));
  const args = ['render', '-f', '-', ...(scenario.renderFlags ?? [])];
  const value = await timed(() =>
    execa(bundleOf(operator), args, { cwd: folder.path, input, stdout: 'ignore' }),
  );
  yield { ...FIGURES.render, value };
}
