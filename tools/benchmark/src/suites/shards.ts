import { kinds, MANAGED_LABEL, type Kind, type KubeObject } from '@quintet/shared-k8s';
import { until } from '@quintet/test-kit';
import type { Bench } from '../bench.ts';
import type { Figure } from '../measure.ts';
import { startOurs } from '../program.ts';

const SHARDS = ['a', 'b'];
const CHILD_KINDS: Kind[] = [
  kinds.StatefulSet,
  kinds.Service,
  kinds.ConfigMap,
  kinds.Secret,
  kinds.PodDisruptionBudget,
];

/** How many objects each selector under which a kind is watched lets through. */
async function cachedCounts({ stage }: Bench, kind: Kind, since: number): Promise<number[]> {
  const watches = (await stage.rig.requests())
    .slice(since)
    .filter(({ verb, resource }) => verb === 'watch' && resource === kind.plural);
  const selectors = new Set(
    watches.map(({ uri }) => new URL(uri, 'https://server').searchParams.get('labelSelector') ?? ''),
  );
  const count = async (labelSelector: string): Promise<number> =>
    (await stage.world.client.list(kind, { labelSelector, metadataOnly: true })).length;
  return Promise.all([...selectors].map(count));
}

/** Relabels a resource, and counts the children that were replaced or had their spec changed on the way. */
async function harmOfMove({ stage: { world }, scenario }: Bench, { metadata }: KubeObject): Promise<number> {
  const children = async (): Promise<KubeObject[]> =>
    (await Promise.all(CHILD_KINDS.map((kind) => world.client.list(kind, { metadataOnly: true }))))
      .flat()
      .filter((child) => child.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid));
  const shardOf = (child: KubeObject | undefined): unknown => child?.metadata.labels?.[MANAGED_LABEL];
  const identityOf = (child: KubeObject): string => `${child.metadata.uid} ${child.metadata.generation}`;
  const before = await children();
  await world.client.patch(scenario.kind, metadata, { metadata: { labels: { shard: SHARDS[1] } } });
  const after = await until('the other shard to take the children', async () => {
    const now = await children();
    return now.length > 0 && now.every((child) => shardOf(child) !== shardOf(before[0])) && now;
  });
  return before.filter((child) => !after.map(identityOf).includes(identityOf(child))).length;
}

/** Two label-selected shards split ZooKeeper ensembles evenly, and then one ensemble moves between them. */
export async function* shards(bench: Bench, size: number): AsyncGenerator<Figure> {
  const { stage, scenario } = bench;
  await bench.stop();
  const since = (await stage.rig.requests()).length;
  const processes = await Promise.all(
    SHARDS.map((shard) => startOurs(stage.rig, [`--watch-label-selector=shard=${shard}`])),
  );
  const wanted = (await bench.draft(size)).map((resource, index) => ({
    ...resource,
    metadata: { ...resource.metadata, labels: { shard: SHARDS[index % SHARDS.length] ?? '' } },
  }));
  const { resources, converged } = await bench.converge(wanted);
  yield { what: 'shards: ensembles left unconverged', value: size - converged, unit: 'resources', limit: 0 };
  const limit = Math.ceil(size / SHARDS.length);
  for (const kind of [scenario.kind, kinds.StatefulSet]) {
    const value = Math.max(...(await cachedCounts(bench, kind, since)));
    yield { what: `shards: most ${kind.kind}s that one watch selects`, value, unit: 'objects', limit };
  }
  const memories = await Promise.all(processes.map((each) => each.memory()));
  yield {
    what: 'shards: RSS of the larger',
    value: Math.max(...memories.map(({ rssMiB }) => rssMiB)),
    unit: 'MiB',
  };
  const harmed = await harmOfMove(bench, resources[0] as KubeObject);
  yield {
    what: 'shards: children replaced or respecified by a move',
    value: harmed,
    unit: 'objects',
    limit: 0,
  };
}
