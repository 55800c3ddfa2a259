import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Resource } from '@quintet/shared-k8s';
import { isWrite, startRig, until, type Rig } from '@quintet/test-kit';
import { ibpOrderer } from '../../../../packages/orderer-operator/src/api/ibp-orderer.ts';
import { BASE } from '../../../../packages/orderer-operator/test/base-spec.ts';
import { newAuthority, suppliedSecret } from '../../../../packages/orderer-operator/test/pki.ts';
import { percentile, timed, type Measurement } from '../measure.ts';

const NODES = Number(process.env['NODES'] ?? 100);
/** More than the operator has workers. */
const STUCK = 30;
const SAMPLES = 5;
const REST_MS = 35_000;
const ARGS = ['--leader-elect'];

const root = await newAuthority();
const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

function nodeOf(name: string, secret: object): Resource {
  const spec = { ...BASE, number: 1, secret };
  return {
    apiVersion: ibpOrderer.apiVersion,
    kind: ibpOrderer.kind,
    metadata: { namespace: 'default', name },
    spec,
  };
}

const watched = { kind: ibpOrderer };

/** How long new nodes with supplied certificates take to get all their objects and their status. */
async function converge({ admin }: Rig, names: string[]): Promise<number> {
  const nodes = await Promise.all(names.map(async (name) => nodeOf(name, await suppliedSecret(root))));
  const [left, done] = [new Set(names), Promise.withResolvers<void>()];
  admin.cluster.watch(watched).onChange(({ after }) => {
    if (after?.status?.versions && left.delete(after.metadata.name) && left.size === 0) done.resolve();
  });
  await admin.cluster.synced();
  return timed(() =>
    Promise.all([done.promise, ...nodes.map((node) => admin.client.create(ibpOrderer, node))]),
  );
}

async function singleTime(rig: Rig, stem: string): Promise<number> {
  const samples = [];
  for (let index = 0; index < SAMPLES; index++) samples.push(await converge(rig, [`${stem}-${index}`]));
  return percentile(samples, 0.5);
}

/** The time for one node while others wait for a CA that takes connections and never answers. */
async function besideDeadCa(rig: Rig): Promise<number> {
  let calls = 0;
  const ca = createServer((socket) => void (calls++, socket.on('error', () => {}).unref()))
    .listen(0, '127.0.0.1')
    .unref();
  await once(ca, 'listening');
  const caport = String((ca.address() as AddressInfo).port);
  const block = {
    cahost: '127.0.0.1',
    caport,
    catls: { cacert: btoa(root.cert) },
    enrollid: 'id',
    enrollsecret: 'password',
  };
  await Promise.all(
    times(STUCK, (index) =>
      rig.admin.client.create(
        ibpOrderer,
        nodeOf(`stuck-${index}`, { enrollment: { component: block, tls: block } }),
      ),
    ),
  );
  await until('each to call the CA', () => calls >= STUCK);
  return singleTime(rig, 'beside').finally(() => ca.close());
}

export default async function* (): AsyncGenerator<Measurement> {
  const rig = await startRig('orderer-operator');
  const requests = async (): Promise<Awaited<ReturnType<Rig['requests']>>> =>
    (await rig.requests()).filter(({ verb, resource }) => verb !== 'watch' && resource !== 'leases');
  try {
    let operator = await rig.start({ args: ARGS });
    const before = (await requests()).length;
    const time = await converge(
      rig,
      times(NODES, (index) => `orderer-${index}`),
    );
    yield {
      what: `time for ${NODES} new nodes to get their objects and status`,
      value: time / 1000,
      unit: 's',
    };
    await operator.idle(1000);
    const made = (await requests()).length - before;
    yield { what: 'requests for a node, which has 17 objects', value: made / NODES, unit: 'requests' };
    yield { what: 'RSS at its peak', value: (await operator.memory()).peakMiB, unit: 'MiB', limit: 150 };
    await sleep(REST_MS);
    const atRest = (await requests()).length - before - made;
    yield {
      what: `requests in ${REST_MS / 1000} s at rest, but for watches and the Lease`,
      value: atRest,
      unit: 'requests',
      limit: 0,
    };

    await operator.stop();
    const restart = await timed(async () => {
      operator = await rig.start({ args: ARGS });
      await until(
        'a pass over each node',
        async () => (await operator.metric('controller_runtime_reconcile_total')) >= NODES,
      );
    });
    yield { what: 'time to restart and check every node', value: restart / 1000, unit: 's' };
    const writes = (await requests()).slice(before + made).filter(isWrite).length;
    yield { what: 'writes on that restart', value: writes, unit: 'requests', limit: 0 };

    yield { what: 'time for one more node, median', value: await singleTime(rig, 'alone'), unit: 'ms' };
    // A worker held by the CA would show as the CA's timeout, 15 s.
    yield {
      what: `the same while ${STUCK} nodes wait for a dead CA`,
      value: await besideDeadCa(rig),
      unit: 'ms',
      limit: 3000,
    };
  } finally {
    await rig.stop();
  }
}
