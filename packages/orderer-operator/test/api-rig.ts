import { kinds, toBase64 } from '@quintet/shared-k8s';
import { startRig } from '@quintet/test-kit';
import { afterAll } from 'vitest';
import { networkIn } from './network.ts';
import { newAuthority, newPair } from './pki.ts';
import { startStandInCa } from './stand-in-ca.ts';
import { playKubelet } from './stand-in-kubelet.ts';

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
