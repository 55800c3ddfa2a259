import { once } from 'node:events';
import { createServer } from 'node:net';
import { kinds, ownerReference } from '@quintet/shared-k8s';
import { describe, expect, onTestFinished, test } from 'vitest';
import { childrenIn, ensembleIn } from './ensembles.ts';
import { podlessRig } from './podless-rig.ts';

const { rig, admin, client, fresh, settled, running } = await podlessRig();
await rig.start();

describe('bad input', () => {
  test.each([
    [
      { ports: [{ name: 'client', containerPort: 2888 }] },
      'spec.ports: client and quorum collide on port 2888',
    ],
    [
      { config: { additionalConfig: { a: 'b\nskipACL=yes' } } },
      'spec.config.additionalConfig.a: a value may not hold a line break',
    ],
    [
      { config: { additionalConfig: { 'a=b': 'c' } } },
      'spec.config.additionalConfig["a=b"]: a key may hold only',
    ],
    [{ config: { tickTime: -1 } }, 'spec.config.tickTime: must be between 1'],
    [{ containers: [{ name: 'zookeeper' }] }, 'spec.containers[0].name: zookeeper is reserved'],
    [{ labels: { a: 'b c' } }, 'spec.labels.a: not a valid label value'],
    [{ replicas: 1_000_000 }, 'spec.replicas: may be 255 at most'],
    [{ tls: { secretName: 'a,b=c' } }, 'spec.tls.secretName: must be the name of a Secret'],
    [
      { tls: { secretName: 'a' }, ports: [{ name: 'metrics', containerPort: 2281 }] },
      'spec.ports: metrics and secure-client collide',
    ],
    [
      { persistence: { spec: { resources: { requests: { storage: '20 GB' } } } } },
      'requests.storage: must be a size',
    ],
    [{ pod: { tolerations: [{ oprator: 'Exists' }] }, config: { syncLimit: 9 } }, 'tolerations[0].oprator'],
  ])('%j names the field and leaves the children as they are', async (spec, fault) => {
    const zk = await running();
    const before = await childrenIn(admin, zk.namespace);
    await zk.patch(spec);
    const { message } = await zk.condition('Error', { reason: 'InvalidSpec' });
    expect(message).toContain(fault);
    await expect.poll(() => admin.events(zk.id)).toContain(`Warning InvalidSpec: ${message}`);
    expect(await childrenIn(admin, zk.namespace)).toEqual(before);
    await zk.patch(Object.fromEntries(Object.keys(spec).map((field) => [field, null])));
    await zk.condition('Error', { status: 'False' });
  });

  test.each([
    ['z'.repeat(51), {}, 'metadata.name: has 51 characters'],
    ['z'.repeat(200), { persistence: { reclaimPolicy: 'Delete' } }, 'metadata.name: has 200 characters'],
    ['1.zk', {}, 'metadata.name: must be a valid Service name'],
    [
      'zk',
      { kubernetesClusterDomain: '$(true)' },
      'spec.kubernetesClusterDomain: must be a lower-case DNS name',
    ],
  ])('a new resource (%#) gets no child, and can be deleted', async (name, spec, fault) => {
    const zk = await fresh(name);
    await zk.create(spec);
    expect((await zk.condition('Error', { reason: 'InvalidSpec' })).message).toContain(fault);
    expect(await childrenIn(admin, zk.namespace)).toEqual({});
    await zk.remove();
  });

  test('fields with no effect and risky choices are named once, and the ensemble runs', async () => {
    const zk = await running({
      replicas: 8,
      maxUnavailableReplicas: 4,
      storageType: 'disk',
      pod: { labels: { app: 'other' } },
      ephemeral: { emptydirvolumesource: { medium: 'Memory' } },
      probes: { livenessProbe: { successThreshold: 2 } },
      config: { additionalConfig: { dataDir: '/x', skipACL: 'yes' } },
      adminServerService: { external: true },
    });
    expect((await zk.condition('SpecIgnored')).message).toMatch(
      /successThreshold.*storageType.*spec.ephemeral.*labels.app.*dataDir/,
    );
    await zk.condition('AclEnforced', { status: 'False' });
    await zk.reconciled();
    const events = await client.list(kinds.Event, { namespace: zk.namespace });
    expect(Object.fromEntries(events.map(({ reason, count }) => [reason, count]))).toEqual({
      SpecIgnored: 1,
      EvenReplicas: 1,
      ManyReplicas: 1,
      BudgetAllowsQuorumLoss: 1,
      AdminServerExposed: 1,
    });
  });
});

describe('objects of others', () => {
  test('a Service of the same name is left untouched, and no pod is started', async () => {
    const zk = await fresh();
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Pod', name: 'other', uid: 'u', controller: true }];
    const theirs = await client.create(kinds.Service, {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { ...zk.id, name: 'zk-client', ownerReferences },
      spec: { ports: [{ port: 1 }] },
    });
    await zk.create();
    expect((await zk.condition('Error', { reason: 'NameConflict' })).message).toContain('Service zk-client');
    expect([await zk.child(kinds.Service, '-client'), await zk.child(kinds.StatefulSet)]).toEqual([
      theirs,
      undefined,
    ]);
  });

  test('a service account is only added to, and one that ensembles made is owned by each of them', async () => {
    const a = await running({ pod: { serviceAccountName: 'shared' } });
    const account = (name) => client.get(kinds.ServiceAccount, { namespace: a.namespace, name });
    expect((await account('shared')).imagePullSecrets).toBeUndefined();
    const b = await running(
      { pod: { serviceAccountName: 'shared', imagePullSecrets: [{ name: 'b' }] } },
      ensembleIn(admin, a.namespace, 'b'),
    );
    expect(await account('shared')).toMatchObject({ imagePullSecrets: [{ name: 'b' }] });
    expect((await account('shared')).metadata.ownerReferences).toEqual([
      ownerReference(await a.get()),
      ownerReference(await b.get()),
    ]);

    await client.create(kinds.ServiceAccount, {
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { ...a.id, name: 'theirs' },
      imagePullSecrets: [{ name: 'kept' }],
    });
    await b.patch({ pod: { serviceAccountName: 'theirs' } });
    await settled(b);
    const { imagePullSecrets, metadata } = await account('theirs');
    expect([imagePullSecrets, metadata.ownerReferences]).toEqual([
      [{ name: 'kept' }, { name: 'b' }],
      undefined,
    ]);
  });

  test("only the StatefulSet's own pods are counted or called, and a hung one is given up on", async () => {
    const called = new Set();
    const hung = createServer((socket) => called.add(socket.on('error', () => {}).localAddress));
    const stranger = createServer((socket) => called.add(socket.destroy() && 'stranger'));
    await once(hung.listen(0, '127.0.0.2'), 'listening');
    const { port } = hung.address();
    await once(stranger.listen(port, '127.0.0.3'), 'listening');
    for (const server of [hung, stranger]) onTestFinished(() => void server.close());

    const zk = await running({ ports: [{ name: 'client', containerPort: port }] });
    const owner = { ...ownerReference(await zk.child(kinds.StatefulSet)), controller: true };
    for (const [name, podIP, uid] of [
      ['zk-1', '127.0.0.3', 'another'],
      ['zk-0', '127.0.0.2', owner.uid],
    ]) {
      const metadata = {
        ...zk.id,
        name,
        labels: { app: 'zk', kind: 'ZookeeperMember' },
        ownerReferences: [{ ...owner, uid }],
      };
      await client.create(kinds.Pod, {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata,
        spec: { containers: [{ name: 'zookeeper', image: 'i' }] },
      });
      await client.patch(kinds.Pod, metadata, { status: { podIP } }, { subresource: 'status' });
    }
    await expect.poll(() => called.size).toBe(1);
    await zk.condition('Available', { status: 'False', message: 'zk-0 does not answer' });
    expect((await zk.get()).status).toMatchObject({
      replicas: 1,
      readyReplicas: 0,
      members: { unready: ['zk-0'] },
    });
    expect([...called]).toEqual(['127.0.0.2']);
    await zk.remove();
  });
});
