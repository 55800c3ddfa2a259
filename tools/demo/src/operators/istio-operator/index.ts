import { kinds } from '@quintet/shared-k8s';
import { until, type Admin } from '@quintet/test-kit';
import type { Part } from '../../part.ts';
import { realImages, standInImages } from './images.ts';

const isReal = Boolean(process.env['NEIGHBOUR_BIN']);

async function repair(admin: Admin): Promise<string> {
  const name = { namespace: 'istio-system', name: 'istio' };
  const deleted = await admin.waitFor(kinds.ConfigMap, name);
  await admin.client.delete(kinds.ConfigMap, deleted);
  await admin.waitFor(kinds.ConfigMap, name, ({ metadata }) => metadata.uid !== deleted.metadata.uid);
  return 'deleted the mesh ConfigMap istio-system/istio, and the operator restored it';
}

async function inject(admin: Admin): Promise<string> {
  const run = ['run', 'hello', '--namespace=meshed', '--image=busybox', '--dry-run=server'];
  const added = await until('istiod to inject a pod', () =>
    admin.kubectl([...run, '--output=jsonpath={.spec.initContainers[*].name}']),
  );
  if (!added.includes('istio-proxy'))
    throw new Error(`a pod in the namespace meshed got no sidecar, only ${added}`);
  return `istiod added ${added.replace(' ', ' and ')} to a pod in the namespace meshed`;
}

export default {
  neighbours: isReal
    ? 'real istiod'
    : 'a stand-in for istiod that injects nothing (NEIGHBOUR_BIN gives the real one)',
  kinds: [{ apiVersion: 'istio.banzaicloud.io/v1beta1', kind: 'Istio', plural: 'istios', namespaced: true }],
  images: isReal ? realImages : standInImages,
  prove: async ({ admin }) => [await repair(admin), ...(isReal ? [await inject(admin)] : [])],
} satisfies Part;
