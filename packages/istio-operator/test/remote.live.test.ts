import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { networkInterfaces } from 'node:os';
import path from 'node:path';
import { startControlPlane } from '@quintet/control-plane';
import { Admin, neighbourBin, startRig, until } from '@quintet/test-kit';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { kinds } from '../src/api/kinds.ts';
import { remoteIstio } from '../src/api/remote-istio.ts';
import { encoded, handle, newPlane, objectOf, OPERATOR, variablesOf } from './meshes.ts';

test('real istiod takes on a second API server that a RemoteIstio attaches', async () => {
  // istiod listens on its fixed ports of every interface.
  expect(Object.keys(networkInterfaces()), 'this level runs in a private network namespace').toEqual(['lo']);
  const rig = await startRig(OPERATOR);
  onTestFinished(() => rig.stop());
  const second = await startControlPlane();
  const far = new Admin(second.kubeconfig);
  onTestFinished(() => far.close().then(() => second.stop()));
  const { admin } = rig;
  await rig.start();

  const plane = await newPlane(admin, { global: true }, 'cp', 'istio-system');
  const remote = handle(admin, remoteIstio, plane.namespace, 'west');
  const data = { west: encoded(await readFile(second.kubeconfig, 'utf8')) };
  await admin.client.create(
    kinds.Secret,
    objectOf(kinds.Secret, { namespace: plane.namespace, name: 'west' }, { data }),
  );
  await remote.create({ enabledServices: [] });
  await admin.waitFor(kinds.Secret, remote, ({ metadata }) => metadata.labels);
  await far.namespace('shop');

  const containerOf = ({ spec }) => spec.template.spec.containers[0];
  const container = containerOf(
    await plane.child(
      kinds.Deployment,
      'istiod',
      (live) => variablesOf(containerOf(live)).EXTERNAL_ISTIOD === 'true',
    ),
  );
  const cwd = path.join(rig.plane.dir, 'istiod');
  for (const [name, folder] of [
    ['istio', 'etc/istio/config'],
    ['istio-sidecar-injector', 'var/lib/istio/inject'],
  ]) {
    await mkdir(path.join(cwd, folder), { recursive: true });
    for (const [file, text] of Object.entries((await plane.child(kinds.ConfigMap, name)).data))
      await writeFile(path.join(cwd, folder, file), text);
  }
  const kubeconfig = await rig.plane.kubeconfigFor(
    await admin.kubectl(['create', 'token', 'istiod-service-account', '-n', plane.namespace]),
  );
  const literal = Object.entries(variablesOf(container)).filter(([, value]) => typeof value === 'string');
  const env = {
    ...Object.fromEntries(literal),
    POD_NAME: 'istiod',
    POD_NAMESPACE: plane.namespace,
    CLOUD_PLATFORM: 'none',
  };
  const istiod = execa(neighbourBin('pilot-discovery'), [...container.args, `--kubeconfig=${kubeconfig}`], {
    cwd,
    env,
    extendEnv: false,
    all: true,
    reject: false,
  });
  onTestFinished(() => void istiod.kill('SIGKILL'));

  const clusters = async () => (await fetch('http://127.0.0.1:8080/debug/clusterz')).json();
  await until(
    'istiod to sync the remote cluster',
    async () => (await clusters()).some(({ id, syncStatus }) => id === 'west' && syncStatus === 'synced'),
    120_000,
  );
  await far.waitFor(kinds.MutatingWebhookConfiguration, { name: 'istio-sidecar-injector' }, ({ webhooks }) =>
    webhooks.every(({ clientConfig }) => clientConfig.caBundle),
  );
  const [near, handedOut] = await Promise.all([
    plane.child(kinds.ConfigMap, 'istio-ca-root-cert'),
    far.waitFor(kinds.ConfigMap, { namespace: 'shop', name: 'istio-ca-root-cert' }),
  ]);
  expect(handedOut.data).toEqual(near.data);
  expect(await far.client.list(kinds.Secret)).toEqual([]);

  await remote.remove();
  await until(
    'istiod to drop the remote cluster',
    async () => !(await clusters()).some(({ id }) => id === 'west'),
  );
  istiod.kill('SIGKILL');
  expect(
    (await istiod).all.split('\n').filter((line) => /forbidden|invalid mesh|failed to read mesh/i.test(line)),
  ).toEqual([]);
});
