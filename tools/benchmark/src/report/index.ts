import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { ROOT } from '@quintet/test-kit';
import type { Result } from '../measure.ts';
import { chartOf } from './chart.ts';
import { tablesOf } from './tables.ts';

const PAGE = path.join(ROOT, 'docs/performance.md');

/** Replaces the table below each `<!-- table: name -->` of the page, and redraws its chart. */
export async function report(file: string): Promise<void> {
  const results = (await readFile(file, 'utf8'))
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line) as Result);
  const tables = tablesOf(results);
  const page = (await readFile(PAGE, 'utf8')).replaceAll(
    /(<!-- table: (\w+) -->)\n+(?:\|.*\n)*\n*/g,
    (_, marker: string, name: string) => `${marker}\n\n${tables[name]}\n\n`,
  );
  await writeFile(PAGE, page);
  await writeFile(PAGE.replace(/md$/, 'svg'), await chartOf(results));
}
