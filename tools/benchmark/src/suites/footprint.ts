import { setTimeout as sleep } from 'node:timers/promises';
import { kinds, type Kind } from '@quintet/shared-k8s';
import { isWrite, memoryOf } from '@quintet/test-kit';
import type { Bench } from '../bench.ts';
import { FIGURES, namesOf, type Figure } from '../measure.ts';
import { manifest } from '../scenario.ts';
import { cost } from './compare.ts';

const IDLE_BUDGET_MIB = 100;
export const BUDGET_MIB = 150;
/** Longer than any side's periodic pass. */
const REST_MS = 65_000;
/** Long enough for a garbage collector to give memory back. */
const CALM_MS = 10_000;
const UNRELATED = 10_000;

/** Secrets and ConfigMaps of 1 KiB, in the namespace of the resources. */
async function addUnrelated({ stage: { world } }: Bench): Promise<void> {
  const data = { value: Buffer.alloc(768).toString('base64') };
  await Promise.all(
    namesOf('unrelated', UNRELATED).map((name, index) => {
      const kind: Kind = index % 2 === 0 ? kinds.Secret : kinds.ConfigMap;
      return world.client.create(kind, manifest(kind, name, { data }));
    }),
  );
}

/** What a side costs while nothing happens: memory, and requests at rest and on a restart. */
export async function* footprint(bench: Bench, size: number): AsyncGenerator<Figure> {
  const memory = (): ReturnType<typeof memoryOf> => memoryOf(bench.program?.pid ?? 0);
  await sleep(CALM_MS);
  yield { ...FIGURES.idleRss, value: (await memory()).rssMiB, limit: IDLE_BUDGET_MIB };
  const { converged } = yield* cost(bench, await bench.draft(size));
  if (converged < size) throw new Error(`only ${converged} of ${size} resources converged`);
  await bench.settle(2000, REST_MS);

  const settled = await bench.requests();
  const byResource = Map.groupBy(settled, ({ name = '' }) => /^batch\d+-\d+/.exec(name)?.[0]);
  byResource.delete(undefined);
  const { requestsEach } = bench.scenario.budget;
  const most = Math.max(...byResource.values().map(({ length }) => length));
  if (requestsEach && bench.stage.side === 'quintet')
    yield { ...FIGURES.mostRequests, value: most, limit: requestsEach };

  await sleep(REST_MS);
  const atRest = (await bench.requests()).slice(settled.length);
  yield { ...FIGURES.restRequests, value: atRest.length, limit: 0 };
  yield { ...FIGURES.restWrites, value: atRest.filter(isWrite).length, limit: 0 };
  yield { ...FIGURES.restedRss, value: (await memory()).rssMiB };

  await addUnrelated(bench);
  await sleep(CALM_MS);
  yield { ...FIGURES.crowdedRss, value: (await memory()).rssMiB };
  yield { ...FIGURES.peakRss, value: (await memory()).peakMiB, limit: BUDGET_MIB };

  await bench.stop();
  const before = (await bench.requests()).length;
  await bench.start();
  await sleep(2 * CALM_MS);
  yield {
    ...FIGURES.restartWrites,
    value: (await bench.requests()).slice(before).filter(isWrite).length,
    limit: 0,
  };
  yield { ...FIGURES.restartedRss, value: (await memory()).peakMiB, limit: BUDGET_MIB };
}
