import { fingerprint } from '@quintet/shared-k8s';
import { growable, targetsOf } from './chains.ts';
import type { Seed } from './run.ts';
import { FAULTS, type Baseline, type Trial } from './trial.ts';

const BATCH_SIZE = { usual: 16, huge: 3 };

const upTo = (count: number): string[] => Array.from({ length: count }, (_, index) => String(index + 1));

/** Items in an order that only the seed decides. */
export const shuffled = <T>(items: T[], seed: unknown): T[] =>
  items
    .map((item) => ({ item, rank: fingerprint([seed, item]) }))
    .sort((a, b) => a.rank.localeCompare(b.rank))
    .map(({ item }) => item);

/** The full set for a calibrated trial. `seed` picks among the writes, kinds, chains and fields that are only sampled. */
export async function plan({ stage, baselines }: Trial, seed: number): Promise<Seed[]> {
  let turn = 0;
  const draw = (items: string[], count: number): string[] => shuffled(items, [seed, turn++]).slice(0, count);
  const fields = [...growable(await targetsOf(stage)).keys()];
  const changed = [...new Set(baselines.values().flatMap(({ kinds }) => kinds))].sort();
  const isOwn = (plural: string): boolean => plural === stage.subject.tuned[0]?.kind.plural;
  return Object.entries(FAULTS).flatMap(([fault, { points, draws = 1 }]) => {
    const { own = [], others = [] } = Object.groupBy(changed, (plural) => (isOwn(plural) ? 'own' : 'others'));
    const watched = [...own, ...draw(others, draws - 1)];
    const pointsOf = (scenario: string, { writes, kinds }: Baseline): string[] =>
      ({
        'every write': upTo(writes),
        'some writes': draw(upTo(writes), draws),
        kinds: kinds.filter((plural) => watched.includes(plural)),
        chains: upTo(scenario === 'create' ? draws : 0).map((chain) => String(seed * 100 + Number(chain))),
        fields: draw(fields, scenario === 'create' ? draws : 0),
        none: ['0'],
      })[points];
    return [...baselines].flatMap(([scenario, baseline]) =>
      pointsOf(scenario, baseline).map((point) => ({ operator: stage.operator, scenario, fault, point })),
    );
  });
}

/** Groups the seeds that can share a process. */
export function batchesOf(seeds: Seed[]): Seed[][] {
  const groups = Map.groupBy(seeds, ({ fault, point }) =>
    FAULTS[fault]?.points === 'kinds' ? fault + point : fault,
  );
  return [...groups].flatMap(([name, group]) => {
    const count = Math.ceil(group.length / (name === 'huge' ? BATCH_SIZE.huge : BATCH_SIZE.usual));
    return [...Map.groupBy(group, (_seed, index) => index % count).values()];
  });
}
