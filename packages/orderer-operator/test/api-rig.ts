import { fingerprint, kinds, type Deployment } from '@quintet/shared-k8s';
import { startRig, type Admin } from '@quintet/test-kit';
import { afterAll } from 'vitest';
import { toBase64 } from '../src/pki/identity.ts';
import { networkIn } from './network.ts';
import { newAuthority, newPair } from './pki.ts';
import { startStandInCa } from './stand-in-ca.ts';

/** Plays the Deployment controller and the kubelet: one pod for each template, Ready unless its image is `missing`. */
function playKubelet({ cluster, client }: Admin) {
  const [chains, down, mostDown] = [
    new Map<string, Promise<unknown>>(),
    new Set<string>(),
    new Map<string, number>(),
  ];
  async function run({ metadata: { name: app, namespace }, spec: { template, replicas } }: Deployment) {
    const [name, key] = [`${app}-${fingerprint(template).slice(0, 8)}`, `${namespace}/${app}`];
    const pods = await client.list(kinds.Pod, { namespace, labelSelector: `app=${app}` });
    for (const old of pods.filter((pod) => pod.metadata.name !== name || replicas === 0)) {
      const count = [...down.add(key)].filter((each) => each.startsWith(`${namespace}/`)).length;
      mostDown.set(namespace, Math.max(count, mostDown.get(namespace) ?? 0));
      await client.delete(kinds.Pod, old);
    }
    if (replicas === 0 || pods.some((pod) => pod.metadata.name === name)) return;
    const metadata = { ...template.metadata, name, namespace };
    await client.create(kinds.Pod, { apiVersion: 'v1', kind: 'Pod', metadata, spec: template.spec });
    if (template.spec.containers[0].image.startsWith('missing')) return;
    down.delete(key);
    await client.patch(
      kinds.Pod,
      metadata,
      { status: { conditions: [{ type: 'Ready', status: 'True' }] } },
      { subresource: 'status' },
    );
  }
  cluster.watch({ kind: kinds.Deployment, labelSelector: 'orderingservice' }).onChange(({ after }) => {
    if (!after) return;
    const { uid } = after.metadata;
    chains.set(
      uid,
      Promise.resolve(chains.get(uid)).then(() => run(after).catch(() => {})),
    );
  });
  return mostDown;
}

export const NO_WAIT = { IBPOPERATOR_RESTART_WAITTIME: '0' };

/** A control plane with the chart, a stand-in kubelet and a stand-in CA. */
export async function apiRig() {
  const [rig, root] = await Promise.all([
    startRig('orderer-operator', { flags: { 'allow-privileged': true } }),
    newAuthority(),
  ]);
  const ca = await startStandInCa([root], await newPair({ name: 'ca', hosts: ['127.0.0.1'] }, root));
  afterAll(async () => {
    ca.close();
    await rig.stop();
  });
  const mostDown = playKubelet(rig.admin);

  function enrolled(id: string, fields: object = {}) {
    const block = {
      cahost: '127.0.0.1',
      caport: String(ca.port),
      catls: { cacert: toBase64(root.cert) },
      enrollid: id,
      enrollsecret: `${id}pw`,
      ...fields,
    };
    return { enrollment: { component: block, tls: block } };
  }

  async function network(name?: string) {
    const net = networkIn(rig.admin, await rig.admin.namespace(name));
    return {
      ...net,
      mostDown: () => mostDown.get(net.namespace) ?? 0,
      template: async (node: string) => (await net.get(node, kinds.Deployment)).spec.template,
      restarted: (node: string, count = 1) =>
        net.until(`restart ${count} of ${node}`, async () => {
          const restarts = await net.restarts(node);
          return restarts.length >= count && restarts;
        }),
      put: (kind, name: string, fields: object) =>
        rig.admin.client.apply(kind, {
          apiVersion: kind.apiVersion,
          kind: kind.kind,
          metadata: net.at(name),
          ...fields,
        }),
    };
  }

  const callsOf = (id: string) => ca.calls.filter((call) => call.includes(` ${id} `));
  return { ...rig, root, ca, enrolled, network, callsOf };
}
