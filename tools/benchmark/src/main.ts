import { availableParallelism, loadavg } from 'node:os';
import path from 'node:path';
import { loadParts } from '@quintet/test-kit';
import type { Benchmark } from './measure.ts';

const benchmarks = await loadParts<Benchmark>(
  path.join(import.meta.dirname, 'operators'),
  process.argv.slice(2),
);
for (const [operator, benchmark] of benchmarks) {
  console.log(`\n${operator} (${availableParallelism()} cores, load average ${loadavg()[0]?.toFixed(1)})`);
  for await (const { what, value, unit, limit } of benchmark()) {
    const within = value <= (limit ?? Infinity);
    const verdict = limit === undefined ? '' : `${within ? 'within' : 'OVER'} ${limit}`;
    console.log(
      `  ${what.padEnd(72)}${String(Number(value.toFixed(1))).padStart(8)} ${unit.padEnd(9)}${verdict}`.trimEnd(),
    );
    if (!within) process.exitCode = 1;
  }
}
