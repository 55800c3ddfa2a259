import { setTimeout as sleep } from 'node:timers/promises';
import { kinds, type Kind, type KubeObject, type Resource } from '@quintet/shared-k8s';
import { isWrite, startRig, type Admin } from '@quintet/test-kit';
import { percentile, timed, type Measurement } from '../measure.ts';

const GATEWAYS = Number(process.env['GATEWAYS'] ?? 200);
const PLANES = 5;
const REPAIRS = 50;
const REST_MS = 35_000;
const ARGS = ['--leader-elect'];

type Meshed = Resource<{ Status: string }>;

const kindOf = (kind: string): Kind<Meshed> => ({
  apiVersion: 'istio.banzaicloud.io/v1beta1',
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced: true,
});
const [planes, gateways] = [kindOf('Istio'), kindOf('MeshGateway')];

/** A function that runs a task, and gives the time until `count` changes of this kind have passed `check`. */
async function stopwatch<T extends KubeObject>(
  { cluster }: Admin,
  kind: Kind<T>,
  check: (object: T) => boolean,
): Promise<(count: number, task: () => Promise<unknown>) => Promise<number>> {
  const cache = cluster.watch({ kind });
  await cluster.synced();
  const seen = new Set(cache.list().map(({ metadata }) => metadata.uid));
  let [wanted, reached] = [0, Promise.withResolvers<void>()];
  cache.onChange(
    ({ after }) => after && check(after) && seen.add(after.metadata.uid).size === wanted && reached.resolve(),
  );
  return (count, task) => {
    [wanted, reached] = [seen.size + count, Promise.withResolvers()];
    return timed(() => Promise.all([task(), reached.promise]));
  };
}

/** All is written once only the pods are awaited, which nothing here runs. */
const isWritten = ({ status }: Meshed): boolean =>
  status?.Status === 'Reconciling' && !JSON.stringify(status).includes('CRDs');

export default async function* (): AsyncGenerator<Measurement> {
  const rig = await startRig('istio-operator');
  const { admin } = rig;
  const create = (kind: Kind<Meshed>, name: string, spec: object): Promise<unknown> =>
    admin.client.create(kind, {
      apiVersion: kind.apiVersion,
      kind: kind.kind,
      metadata: { namespace: 'default', name },
      spec,
    });
  const requests = async (): Promise<Awaited<ReturnType<typeof rig.requests>>> =>
    (await rig.requests()).filter(({ verb, resource }) => verb !== 'watch' && resource !== 'leases');
  try {
    let operator = await rig.start({ args: ARGS });
    const install = await stopwatch(admin, planes, isWritten);
    const installs = [];
    for (let index = 0; index <= PLANES; index++) {
      installs.push(await install(1, () => create(planes, `plane-${index}`, { version: '1.30' })));
      await operator.idle(index === 0 ? 3000 : 300);
    }
    yield {
      what: "time to write the first control plane, Istio's CRDs included",
      value: installs[0] ?? Number.NaN,
      unit: 'ms',
    };
    yield {
      what: `time to write a control plane once the CRDs exist, median of ${PLANES}`,
      value: percentile(installs.slice(1), 0.5),
      unit: 'ms',
      limit: 1000,
    };

    const repair = await stopwatch(admin, kinds.ServiceAccount, () => true);
    const repairs = [];
    for (let count = 0; count < REPAIRS; count++) {
      const account = await admin.waitFor(kinds.ServiceAccount, {
        namespace: 'default',
        name: 'istiod-service-account',
      });
      await operator.idle(0);
      repairs.push(await repair(1, () => admin.client.delete(kinds.ServiceAccount, account)));
    }
    yield {
      what: 'time from deleting a child to its return, median',
      value: percentile(repairs, 0.5),
      unit: 'ms',
      limit: 100,
    };
    yield {
      what: `time from deleting a child to its return, worst of ${REPAIRS}`,
      value: percentile(repairs, 1),
      unit: 'ms',
    };

    const before = (await requests()).length;
    const converge = await stopwatch(admin, gateways, isWritten);
    const spec = { type: 'egress', ports: [{ port: 80, targetPort: 8080 }] };
    const elapsed = await converge(GATEWAYS, () =>
      Promise.all(Array.from({ length: GATEWAYS }, (_, index) => create(gateways, `gateway-${index}`, spec))),
    );
    await operator.idle(1000);
    const settled = (await requests()).length;
    yield { what: `time to write ${GATEWAYS} gateways`, value: elapsed / 1000, unit: 's' };
    yield {
      what: 'requests for each gateway, which has 5 children',
      value: (settled - before) / GATEWAYS,
      unit: 'requests',
    };
    await sleep(REST_MS);
    yield {
      what: `requests in ${REST_MS / 1000} s at rest, but for watches and the Lease`,
      value: (await requests()).length - settled,
      unit: 'requests',
      limit: 0,
    };
    yield {
      what: `RSS at its peak, with ${GATEWAYS} gateways`,
      value: (await operator.memory()).peakMiB,
      unit: 'MiB',
      limit: 150,
    };

    await operator.stop();
    operator = await rig.start({ args: ARGS });
    await operator.idle(1000);
    yield {
      what: 'writes on a restart',
      value: (await requests()).slice(settled).filter(isWrite).length,
      unit: 'requests',
      limit: 0,
    };
  } finally {
    await rig.stop();
  }
}
