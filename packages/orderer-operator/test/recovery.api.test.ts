import { conditionOf, kinds, toBase64 } from '@quintet/shared-k8s';
import { isWrite } from '@quintet/test-kit';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { isPair } from '../src/pki/identity.ts';
import { accessKinds } from '../src/resources/access.ts';
import { apiRig, NO_WAIT } from './api-rig.ts';
import { suppliedSecret } from './pki.ts';

const rig = await apiRig();
const { admin, root } = rig;

async function start() {
  const operator = await rig.start({ env: NO_WAIT });
  onTestFinished(() => operator.stop('SIGKILL').then(() => {}));
  return operator;
}

test(
  'killed after each write, it ends with one block, a matching key and one restart',
  { timeout: 400_000 },
  async () => {
    const net = await rig.network();
    const env = { ...NO_WAIT, NODE_OPTIONS: `--import=${import.meta.dirname}/die-after-write.ts` };
    let deaths = 0;
    async function crashUntil(isDone: () => Promise<unknown>) {
      for (;;) {
        const operator = await rig.start({ env }).catch(() => undefined);
        let isDead = !operator;
        void operator?.exited.then(() => (isDead = true));
        await net.until('a crash or the end', async () => isDead || (await isDone()));
        if (!isDead) return operator.stop('SIGKILL');
        expect(++deaths).toBeLessThan(100);
      }
    }
    const isReady = async (name: string) => {
      const resource = await net.get(name);
      return (
        conditionOf(resource, 'Ready')?.status === 'True' &&
        resource.status.observedGeneration === resource.metadata.generation
      );
    };

    const [first, second] = [await suppliedSecret(root), await suppliedSecret(root)];
    const clustersecret = [{ ...rig.enrolled('crash'), msp: { component: first.msp.component } }, second];
    await net.create('os', {
      clusterSize: 2,
      clustersecret,
      useChannelLess: false,
      systemChannelName: 'system',
    });
    await crashUntil(() => isReady('os'));
    const blocks = ['osnode1', 'osnode2'].flatMap((node) => [
      net.get(node).then(({ spec }) => spec.genesisBlock),
      net.get(`${node}-genesis`, kinds.Secret).then(({ data }) => data['orderer.block']),
    ]);
    expect(new Set(await Promise.all(blocks)).size).toBe(1);

    const key = await net.key('osnode1');
    await net.edit('osnode1', { action: { restart: true, reenroll: { tlscertNewKey: true } } });
    await crashUntil(() => isReady('osnode1'));
    expect(await net.key('osnode1')).not.toBe(key);
    expect(isPair(await net.cert('osnode1'), await net.key('osnode1'))).toBe(true);
    // An answer that dies with the process is asked for again.
    expect([...new Set(rig.callsOf('crash'))]).toEqual(['enroll crash 201', 'reenroll crash 201']);
    expect(await net.restarts('osnode1')).toEqual(['tlsUpdate,restartAction completed']);
    expect((await net.get('osnode1')).spec.action).toEqual({ reenroll: {} });
    await net.condition('osnode1', { type: 'ConsenterUpdateRequired', status: 'True' });
    expect(deaths).toBeGreaterThan(20);
  },
);

test('a wrong password costs one attempt, across restarts, and the right one works', async () => {
  const net = await rig.network();
  const first = await start();
  await net.create('n', { number: 1, secret: rig.enrolled('typo', { enrollsecret: 'wrong' }) });
  expect(await net.state('n', 'Error')).toMatchObject({
    errorcode: 21,
    message: expect.stringContaining('HTTP 401'),
  });
  await first.stop('SIGKILL');
  await start();
  await net.edit('n', { orgName: 'Other' });
  await net.state('n', 'Error');
  expect(rig.callsOf('typo')).toEqual(['enroll typo 401']);
  await net.edit('n', { secret: rig.enrolled('typo') });
  expect(await net.state('n', 'Deployed')).not.toHaveProperty('errorcode');
});

test("adopts the Go operator's objects untouched, once its lock is gone, and then does what it still owed", async () => {
  const net = await rig.network();
  const [node, secret] = ['osnode1', await suppliedSecret(root)];
  const images = { ordererImage: 'hyperledger/fabric-orderer', ordererTag: '2.5.16' };
  await net.put(kinds.ConfigMap, 'fabric-operator-lock', {});
  await net.create('os', { clustersecret: [secret], version: '2.4.1' });
  const { metadata, spec } = await net.create(node, { number: 1, secret, images }, { parent: 'os' });
  const ownerReferences = [
    { apiVersion: 'ibp.com/v1beta1', kind: 'IBPOrderer', name: node, uid: metadata.uid, controller: true },
  ];
  const labels = { app: node, creator: 'fabric', orderingservice: 'os' };
  const original = admin.client.with({ fieldManager: 'ibp-operator' });
  const leave = (kind, name: string, fields: object) =>
    original.create(kind, {
      apiVersion: kind.apiVersion,
      kind: kind.kind,
      metadata: { ...net.at(name), labels, ownerReferences },
      ...fields,
    });
  for (const [use, { signcerts, keystore, cacerts }] of [
    ['ecert', secret.msp.component],
    ['tls', secret.msp.tls],
  ] as const) {
    await leave(kinds.Secret, `${use}-${node}-signcert`, { data: { 'cert.pem': signcerts } });
    await leave(kinds.Secret, `${use}-${node}-keystore`, { data: { 'key.pem': keystore } });
    await leave(kinds.Secret, `${use}-${node}-cacerts`, { data: { 'cacert-0.pem': cacerts[0] } });
  }
  const pod = { containers: [{ name: 'orderer', image: 'theirs', env: [{ name: 'THEIRS', value: '1' }] }] };
  await Promise.all([
    leave(kinds.Deployment, node, {
      spec: { selector: { matchLabels: { app: node } }, template: { metadata: { labels }, spec: pod } },
    }),
    leave(kinds.ConfigMap, `${node}-config`, { binaryData: { 'orderer.yaml': toBase64('theirs') } }),
    leave(kinds.ConfigMap, `${node}-spec`, { binaryData: { spec: toBase64(stringify(spec)) } }),
    leave(kinds.ServiceAccount, node, { imagePullSecrets: [{ name: 'ibm-entitlement-key' }] }),
    leave(accessKinds.Role, `${node}-role`, {
      rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['get', 'update'] }],
    }),
    leave(kinds.PersistentVolumeClaim, `${node}-pvc`, {
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '100Mi' } } },
    }),
  ]);
  const template = await net.template(node);
  const writes = async () =>
    (await rig.requests()).filter(
      (entry) => entry.namespace === net.namespace && isWrite(entry) && entry.resource !== 'events',
    );

  const operator = await start();
  await expect
    .poll(() => admin.events(net.at(node)))
    .toEqual([expect.stringContaining('OtherOperatorActive')]);
  expect(await writes()).toEqual([]);
  await net.remove('fabric-operator-lock', kinds.ConfigMap);
  await net.ready('os');
  expect(await net.template(node)).toEqual(template);
  expect(await net.file(`${node}-config`, 'orderer.yaml')).toBe('theirs');
  expect(await net.file(`${node}-spec`, 'spec')).not.toContain(secret.msp.tls.keystore.slice(40, 70));
  expect((await net.get(node)).spec.version).toBe('2.5.16');
  expect((await net.get(`${node}-role`, accessKinds.Role)).rules ?? []).toEqual([]);
  expect((await net.get(node, kinds.ServiceAccount)).imagePullSecrets).toHaveLength(1);
  expect(
    (await net.get(`${node}-pvc`, kinds.PersistentVolumeClaim)).metadata.ownerReferences,
  ).toBeUndefined();

  await operator.idle();
  await operator.stop();
  const before = (await writes()).length;
  await (await start()).idle();
  expect((await writes()).slice(before)).toEqual([]);

  const Queues = { OrdererMSP: [{ CRName: node, Reason: 'adminCert~restartAction', Status: 'pending' }] };
  await net.put(kinds.ConfigMap, 'orderer-restart-config', {
    binaryData: { 'restart-config.yaml': toBase64(JSON.stringify({ Queues, Log: null })) },
  });
  expect(await net.restarted(node)).toEqual(['adminCert,restartAction completed']);
  expect(JSON.stringify(await net.template(node))).not.toContain('THEIRS');
  await net.edit(node, { version: '3.1.5' });
  await net.restarted(node, 2);
  expect((await net.template(node)).spec.containers[0].image).toBe('hyperledger/fabric-orderer:3.1.5');
});
