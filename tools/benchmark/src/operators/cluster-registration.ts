import { setTimeout as sleep } from 'node:timers/promises';
import { conditionOf, kinds, type Cache } from '@quintet/shared-k8s';
import { isWrite, until, type Admin } from '@quintet/test-kit';
import * as kit from '../../../../packages/cluster-registration/test/kit.ts';
import { percentile, timed, type Measurement } from '../measure.ts';

const CLUSTERS = Number(process.env['CLUSTERS'] ?? 1000);
const UNRELATED = 1000;
const SAMPLES = 20;
const REST_MS = 10_000;
const ARGS = ['--leader-elect'];
/** The default of 100 a second would be all that is measured. */
const UNTHROTTLED = { QPS: '10000' };
const TIMEOUT_MS = 900_000;

const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

/** Resolves at the first change to a cache after which `holds` is true. */
function when<T>(cache: Cache<T>, holds: (object: T) => unknown): Promise<void> {
  return new Promise((resolve) => cache.onChange(({ after }) => after && holds(after) && resolve()));
}

async function addUnrelated(hub: Admin): Promise<void> {
  const namespace = await hub.namespace();
  const data = { value: Buffer.alloc(32 * 1024).toString('base64') };
  const secret = (index: number): Promise<unknown> =>
    hub.client.create(kinds.Secret, {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { namespace, name: `other-${index}` },
      data,
    });
  await Promise.all(times(UNRELATED, secret));
}

export default async function* (): AsyncGenerator<Measurement> {
  const world = await kit.startWorld();
  const { rig, hub } = world;
  const local = rig.admin;
  const requests = async (): Promise<Awaited<ReturnType<typeof rig.requests>>> =>
    [...(await rig.requests()), ...(await hub.requests())].filter(
      ({ verb, resource }) => verb !== 'watch' && resource !== 'leases',
    );
  try {
    await Promise.all([addUnrelated(hub.admin), kit.configureHub(local, 'hub', hub.kubeconfig, UNTHROTTLED)]);
    let operator = await rig.start({ args: ARGS });
    const clusters = local.cluster.watch({ kind: kit.registeredCluster });
    const secrets = local.cluster.watch({
      kind: kinds.Secret,
      fieldSelector: 'metadata.name=first-0-cluster-secret',
    });
    const reached = (reason: string): number =>
      clusters.list().filter((each) => conditionOf(each, 'Ready')?.reason === reason).length;
    await local.cluster.synced();
    await local.condition(kit.hubConfig, kit.hubName('hub'), { type: 'Ready', status: 'True' });
    const namespaces = await Promise.all(times(10, () => local.namespace()));
    const register = (prefix: string, index: number): Promise<unknown> =>
      kit.Registration.create(local, {
        namespace: namespaces[index % namespaces.length],
        name: `${prefix}-${index}`,
      });

    const commands = [];
    for (let index = 0; index < SAMPLES; index++) {
      const published = when(
        clusters,
        ({ metadata, status }) => metadata.name === `first-${index}` && status?.importCommandRef,
      );
      commands.push(await timed(() => Promise.all([register('first', index), published])));
    }
    yield {
      what: 'time from one new cluster to its join command, median',
      value: percentile(commands, 0.5),
      unit: 'ms',
    };

    const join = ({ status }: kit.RegisteredCluster): Promise<void> =>
      hub.play.join(status?.managedClusterName ?? '');
    const joins = clusters.list().map(join);
    clusters.onChange(({ before, after }) => {
      if (after?.status?.importCommandRef && !before?.status?.importCommandRef) joins.push(join(after));
    });
    const rest = CLUSTERS - SAMPLES;
    const registering = await timed(async () => {
      await Promise.all(times(rest, (index) => register('edge', index)));
      await until('every kubeconfig', () => reached('Ready') === CLUSTERS, TIMEOUT_MS);
    });
    await Promise.all(joins);
    yield {
      what: `time for ${rest} new clusters at once to be Ready, with stand-in spokes`,
      value: registering / 1000,
      unit: 's',
    };
    await operator.idle(1000);
    const made = (await requests()).length;
    yield {
      what: 'requests for a cluster from creation to Ready, Events included, mean',
      value: made / CLUSTERS,
      unit: 'requests',
    };

    await sleep(REST_MS);
    const atRest = (await requests()).length - made;
    yield {
      what: `requests in ${REST_MS / 1000} s at rest, but for watches and the Lease`,
      value: atRest,
      unit: 'requests',
      limit: 0,
    };
    const { rssMiB, peakMiB } = await operator.memory();
    yield {
      what: `RSS with ${CLUSTERS} clusters, beside ${UNRELATED} other hub Secrets of 32 KiB`,
      value: rssMiB,
      unit: 'MiB',
      limit: 150,
    };
    yield { what: 'RSS at its peak', value: peakMiB, unit: 'MiB', limit: 150 };

    const rotated =
      clusters.list().find(({ metadata }) => metadata.name === 'first-0')?.status?.managedClusterName ?? '';
    const rotations = [];
    for (let run = 0; run < SAMPLES; run++) {
      const token = kit.madeUpToken();
      const arrived = when(secrets, ({ data }) => atob(data?.['kubeconfig'] ?? '').includes(token));
      rotations.push(await timed(() => Promise.all([hub.play.issueToken(rotated, { token }), arrived])));
    }
    yield {
      what: 'time from a new token on the hub to the kubeconfig, median',
      value: percentile(rotations, 0.5),
      unit: 'ms',
    };
    yield {
      what: `time from a new token on the hub to the kubeconfig, worst of ${SAMPLES}`,
      value: percentile(rotations, 1),
      unit: 'ms',
      limit: 2000,
    };

    await operator.idle();
    await operator.stop();
    const writes = (await requests()).filter(isWrite).length;
    const restart = await timed(async () => {
      operator = await rig.start({ args: ARGS });
      // A whole pass over a Ready cluster asks for another at its token's expiry.
      const passes = (): Promise<number> =>
        operator.metric(
          'controller_runtime_reconcile_total{controller="registeredcluster",result="requeue_after"}',
        );
      await until('a pass over each cluster', async () => (await passes()) >= CLUSTERS);
    });
    yield { what: 'time to restart and check every cluster', value: restart / 1000, unit: 's' };
    await operator.idle();
    yield {
      what: 'writes on that restart',
      value: (await requests()).filter(isWrite).length - writes,
      unit: 'requests',
      limit: 0,
    };
    yield {
      what: 'RSS at the peak of that restart',
      value: (await operator.memory()).peakMiB,
      unit: 'MiB',
      limit: 150,
    };
  } finally {
    await world.stop();
  }
}
