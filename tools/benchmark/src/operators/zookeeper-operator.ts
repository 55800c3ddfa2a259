import { setTimeout as sleep } from 'node:timers/promises';
import { kinds, type Kind, type KubeObject, type Resource } from '@quintet/shared-k8s';
import { bundleOf, isWrite, startRig, until, type Rig } from '@quintet/test-kit';
import { execa } from 'execa';
import { percentile, timed, type Measurement } from '../measure.ts';

const OPERATOR = 'zookeeper-operator';
const ENSEMBLES = Number(process.env['ENSEMBLES'] ?? 200);
const CHILDREN = 7;
const UNRELATED = 2000;
const REPAIRS = 50;
const ARGS = ['--leader-elect'];
/** Longer than the operator's periodic check. */
const REST_MS = 35_000;

const ensembles: Kind<Resource> = {
  apiVersion: 'zookeeper.pravega.io/v1beta1',
  kind: 'ZookeeperCluster',
  plural: 'zookeeperclusters',
  namespaced: true,
};

/** Every other one needs a finalizer, which is the costliest way to start. */
function ensemble(index: number): Resource {
  const spec = { persistence: { reclaimPolicy: index % 2 === 0 ? 'Retain' : 'Delete' } };
  return {
    apiVersion: ensembles.apiVersion,
    kind: ensembles.kind,
    metadata: { namespace: 'default', name: `zk-${index}` },
    spec,
  };
}

const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

async function converge({ admin }: Rig): Promise<number> {
  const cache = admin.cluster.watch({ kind: ensembles });
  await admin.cluster.synced();
  const done = new Set<string>();
  const all = Promise.withResolvers<void>();
  cache.onChange(({ after }) => {
    if (after?.status && 'launcher' in after.status && done.add(after.metadata.name).size === ENSEMBLES)
      all.resolve();
  });
  return timed(() =>
    Promise.all([
      all.promise,
      ...times(ENSEMBLES, (index) => admin.client.create(ensembles, ensemble(index))),
    ]),
  );
}

async function repairTimes({ admin }: Rig): Promise<number[]> {
  const cache = admin.cluster.watch({ kind: kinds.PodDisruptionBudget, metadataOnly: true });
  await admin.cluster.synced();
  let recreated = Promise.withResolvers<void>();
  cache.onChange(({ after }) => after && recreated.resolve());
  const samples = [];
  for (const budget of cache.list().slice(0, REPAIRS)) {
    recreated = Promise.withResolvers();
    samples.push(
      await timed(() =>
        Promise.all([admin.client.delete(kinds.PodDisruptionBudget, budget), recreated.promise]),
      ),
    );
  }
  return samples;
}

async function addUnrelated({ admin }: Rig): Promise<void> {
  const namespace = await admin.namespace();
  const data = { value: Buffer.alloc(1024).toString('base64') };
  const create = (kind: Kind, index: number): Promise<KubeObject> =>
    admin.client.create(kind, {
      apiVersion: 'v1',
      kind: kind.kind,
      metadata: { namespace, name: `other-${index}` },
      data,
    } as KubeObject);
  await Promise.all(
    times(UNRELATED, (index) => create(index % 2 === 0 ? kinds.Secret : kinds.ConfigMap, index)),
  );
}

async function renderTime(count: number): Promise<number> {
  const input = times(count, (index) => JSON.stringify(ensemble(index))).join('\n---\n');
  const samples = [];
  for (let run = 0; run < 3; run++)
    samples.push(await timed(() => execa(bundleOf(OPERATOR), ['render', '-f', '-'], { input })));
  return percentile(samples, 0.5);
}

export default async function* (): AsyncGenerator<Measurement> {
  const rig = await startRig(OPERATOR);
  const requests = async (): Promise<Awaited<ReturnType<Rig['requests']>>> =>
    (await rig.requests()).filter(({ verb, resource }) => verb !== 'watch' && resource !== 'leases');
  try {
    let operator = await rig.start({ args: ARGS });
    await addUnrelated(rig);
    await sleep(10_000);
    yield {
      what: `RSS idle, beside ${UNRELATED} unrelated Secrets and ConfigMaps`,
      value: (await operator.memory()).rssMiB,
      unit: 'MiB',
      limit: 100,
    };

    const before = (await requests()).length;
    yield {
      what: `time for ${ENSEMBLES} new ensembles to get their children and status`,
      value: (await converge(rig)) / 1000,
      unit: 's',
    };
    await operator.idle(1000);
    const made = (await requests()).slice(before);
    const byEnsemble = Map.groupBy(made, ({ name = '' }) => /^zk-\d+/.exec(name)?.[0]);
    const most = Math.max(...[...byEnsemble.values()].map(({ length }) => length));
    yield {
      what: 'requests for an ensemble beyond one per child, mean',
      value: made.length / ENSEMBLES - CHILDREN,
      unit: 'requests',
      limit: 4,
    };
    yield {
      what: 'requests for an ensemble beyond one per child, most',
      value: most - CHILDREN,
      unit: 'requests',
      limit: 4,
    };
    yield { what: 'RSS then', value: (await operator.memory()).rssMiB, unit: 'MiB', limit: 150 };

    await sleep(REST_MS);
    const atRest = (await requests()).length - before - made.length;
    yield {
      what: `requests in ${REST_MS / 1000} s at rest, but for watches and the Lease`,
      value: atRest,
      unit: 'requests',
      limit: 0,
    };
    const repairs = await repairTimes(rig);
    yield {
      what: 'time from deleting a child to its return, median',
      value: percentile(repairs, 0.5),
      unit: 'ms',
    };
    yield {
      what: `time from deleting a child to its return, worst of ${repairs.length}`,
      value: percentile(repairs, 1),
      unit: 'ms',
    };
    yield { what: 'RSS at its peak', value: (await operator.memory()).peakMiB, unit: 'MiB', limit: 150 };

    await operator.stop();
    const beforeRestart = (await requests()).length;
    const restart = await timed(async () => {
      operator = await rig.start({ args: ARGS });
      await until(
        'a pass over each ensemble',
        async () => (await operator.metric('controller_runtime_reconcile_total')) >= ENSEMBLES,
      );
    });
    yield { what: 'time to restart and check every ensemble', value: restart / 1000, unit: 's' };
    yield {
      what: 'writes on that restart',
      value: (await requests()).slice(beforeRestart).filter(isWrite).length,
      unit: 'requests',
      limit: 0,
    };
  } finally {
    await rig.stop();
  }
  for (const count of [1, ENSEMBLES])
    yield { what: `time to render ${count}`, value: await renderTime(count), unit: 'ms' };
}
