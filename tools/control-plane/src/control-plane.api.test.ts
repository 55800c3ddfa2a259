import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type ControlPlane, startControlPlane } from './index.ts';

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterAll(() => plane.stop());

const kubectl = async (command: string, { kubeconfig = plane.kubeconfig, input = '' } = {}) => {
  const flags = [`--kubeconfig=${kubeconfig}`, `--cache-dir=${plane.dir}/kubectl`];
  return (await execa('kubectl', [...flags, ...command.split(' ')], { input })).stdout;
};

test('holds a service account to its RBAC, owner references included', async () => {
  await kubectl('create serviceaccount robot');
  await kubectl('create role robot --verb=create --resource=configmaps');
  await kubectl('create rolebinding robot --role=robot --serviceaccount=default:robot');
  const kubeconfig = await plane.kubeconfigFor(await kubectl('create token robot'));
  const owner = { apiVersion: 'v1', kind: 'Secret', name: 'owner', uid: '1', blockOwnerDeletion: true };
  const owned = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'owned', ownerReferences: [owner] },
  };

  await expect.poll(() => kubectl('create configmap plain', { kubeconfig })).toContain('created');
  await expect(kubectl('get secrets', { kubeconfig })).rejects.toThrow('forbidden');
  await expect(
    kubectl('create --validate=false -f -', { kubeconfig, input: JSON.stringify(owned) }),
  ).rejects.toThrow('cannot set blockOwnerDeletion');
});

test('audits each request once, and none by the system', async () => {
  const path = '/api/v1/namespaces/default/limitranges';
  await kubectl(`get --raw ${path}`, { kubeconfig: plane.systemKubeconfig });
  await kubectl(`get --raw ${path}?watch=1&timeoutSeconds=1`);
  await expect(kubectl(`get --raw ${path}/absent`)).rejects.toThrow('not found');

  await expect
    .poll(async () => (await plane.audit()).filter((entry) => entry.resource === 'limitranges'))
    .toMatchObject([
      { user: 'admin', verb: 'watch', namespace: 'default', code: 200 },
      { user: 'admin', verb: 'get', name: 'absent', code: 404 },
    ]);
});

test('keeps its address and data over a restart', async () => {
  await kubectl('create configmap kept --from-literal=a=b');
  await plane.restartApiServer();
  expect(await kubectl('get configmap kept -o jsonpath={.data.a}')).toBe('b');
});

test('explains a failed start', async () => {
  await expect(startControlPlane({ flags: { nonsense: 1 } })).rejects.toThrow('unknown flag: --nonsense');
});

test('dies with a starter that is killed outright', async () => {
  const script = `import { startControlPlane } from '${import.meta.dirname}/index.ts';
    console.log((await startControlPlane()).dir);`;
  const starter = execa('node', ['--eval', script], { reject: false });
  const { value: dir } = await starter[Symbol.asyncIterator]().next();
  const children = await readFile(`/proc/${starter.pid}/task/${starter.pid}/children`, 'utf8');
  const pids = children.trim().split(' ');
  expect(pids).toHaveLength(2);

  starter.kill('SIGKILL');

  await expect.poll(() => pids.filter((pid) => existsSync(`/proc/${pid}/cwd`))).toEqual([]);
  await rm(String(dir), { recursive: true });
});
