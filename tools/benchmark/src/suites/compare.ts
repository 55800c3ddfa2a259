import { setTimeout as sleep } from 'node:timers/promises';
import type { Resource } from '@quintet/shared-k8s';
import { memoryOf } from '@quintet/test-kit';
import type { Batch, Bench } from '../bench.ts';
import { FIGURES, type Figure } from '../measure.ts';
import { Probes } from '../probes.ts';

/** Requests that come this soon after the last resource has converged still count, such as its Events. */
const TRAILING_MS = 1000;
/** One resource alone is timed this often. */
const SINGLES = 3;

export interface Race {
  size: number;
  capMs: number | undefined;
  probes: boolean;
}

/** Converges a batch, and gives the requests and memory that this took, which load on the machine hardly changes. */
export async function* cost(bench: Bench, wanted: Resource[], capMs?: number): AsyncGenerator<Figure, Batch> {
  const size = wanted.length;
  const batch = await bench.converge(wanted, capMs);
  if (batch.converged < size) return batch;
  await sleep(size === 1 ? 100 : TRAILING_MS);
  const requests = (await bench.requests()).slice(batch.earlier);
  yield { ...FIGURES.requests, value: requests.length / size, limit: bench.scenario.budget.requestsEach };
  if (bench.program) yield { ...FIGURES.rss, value: (await memoryOf(bench.program.pid)).rssMiB };
  return batch;
}

/** Times a batch from its first create to its last status, and then the answers to single disturbances. */
export async function* race(bench: Bench, { size, capMs, probes }: Race): AsyncGenerator<Figure> {
  let resources;
  const batches =
    size === 1 ? (await bench.draft(SINGLES)).map((single) => [single]) : [await bench.draft(size)];
  for (const wanted of batches) {
    const { ms, converged, cpu, ...batch } = yield* cost(bench, wanted, capMs);
    const cut = converged < size;
    yield { ...FIGURES.converge, value: ms / 1000, cut };
    for (const [key, value] of Object.entries(cpu)) yield { ...FIGURES[key as keyof typeof cpu], value, cut };
    if (cut) return yield { ...FIGURES.converged, value: converged };
    resources = batch.resources;
    await bench.settle(300);
  }
  if (probes && bench.program && resources) yield* new Probes(bench, resources).all();
}
