import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { kinds, type Deployment, type Resource } from '@quintet/shared-k8s';
import { until } from '@quintet/test-kit';
import { ibpOrderer } from '../../../../packages/orderer-operator/src/api/ibp-orderer.ts';
import { BASE } from '../../../../packages/orderer-operator/test/base-spec.ts';
import { newAuthority, suppliedSecret } from '../../../../packages/orderer-operator/test/pki.ts';
import type { Bench } from '../bench.ts';
import { namesOf, percentile, type Figure } from '../measure.ts';
import { manifest, type Scenario } from '../scenario.ts';

/** More than the operator has workers. */
const STUCK = 30;
const SAMPLES = 5;

const root = await newAuthority();

const nodeOf = (name: string, secret: object): Resource =>
  manifest(ibpOrderer, name, { spec: { ...BASE, number: 1, secret } });

const suppliedNodes = (names: string[]): Promise<Resource[]> =>
  Promise.all(names.map(async (name) => nodeOf(name, await suppliedSecret(root))));

async function singleTime(bench: Bench): Promise<number> {
  const samples = [];
  for (let index = 0; index < SAMPLES; index++) samples.push((await bench.converge(await bench.draft(1))).ms);
  return percentile(samples, 0.5);
}

/** The time for one node, alone and while others wait for a CA that takes connections and never answers. */
async function* besideDeadCa(bench: Bench): AsyncGenerator<Figure> {
  yield { what: 'time for one more node, median', value: await singleTime(bench), unit: 'ms' };
  let calls = 0;
  const ca = createServer((socket) => void (calls++, socket.on('error', () => {}).unref()));
  await once(ca.listen(0, '127.0.0.1'), 'listening');
  bench.stage.defer(() => ca.close());
  const block = {
    cahost: '127.0.0.1',
    caport: String((ca.address() as AddressInfo).port),
    catls: { cacert: btoa(root.cert) },
    enrollid: 'id',
    enrollsecret: 'password',
  };
  const stuck = namesOf('stuck', STUCK).map((name) =>
    nodeOf(name, { enrollment: { component: block, tls: block } }),
  );
  await Promise.all(stuck.map((node) => bench.stage.world.client.create(ibpOrderer, node)));
  await until('each to call the CA', () => calls >= STUCK);
  // A worker held by the CA would show as the CA's timeout, 15 s.
  const what = `time for one more node while ${STUCK} wait for a dead CA, median`;
  yield { what, value: await singleTime(bench), unit: 'ms', limit: 3000 };
}

export default {
  kind: ibpOrderer,
  isConverged: ({ status }) => status?.['versions'],
  child: { kind: kinds.Deployment, nameOf: (name) => name },
  prepare: async ({ world }) => ({
    resources: suppliedNodes,
    edit({ metadata }, child: Deployment) {
      const replicas = child.spec?.replicas ? 0 : 1;
      return {
        send: () => world.client.patch(ibpOrderer, metadata, { spec: { replicas } }),
        shows: ({ spec }: Deployment) => spec?.replicas === replicas,
      };
    },
  }),
  renderInput: suppliedNodes,
  budget: { size: 100, extras: besideDeadCa },
} satisfies Scenario;
