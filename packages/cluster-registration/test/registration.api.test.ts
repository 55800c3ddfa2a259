import { mkdtemp, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { conditionOf, kinds } from '@quintet/shared-k8s';
import { Admin, isWrite, until, type OperatorProcess, type Rig } from '@quintet/test-kit';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { clusterRegistrar } from '../src/api/cluster-registrar.ts';
import { ACCOUNT, ADD_ON, ANNOTATION, FINALIZER, LABEL } from '../src/api/names.ts';
import { registeredCluster } from '../src/api/registered-cluster.ts';
import { base64, header } from '../src/objects.ts';
import { addOnVersions, clusterSets, managedClusters, works } from '../src/ocm/kinds.ts';
import { clusterProfiles } from '../src/resources/cluster-profile.ts';
import { agentSubject, requestCertificate } from './certificates.ts';
import { installCRDs, openCRD } from './crds.ts';
import { configureHub } from './hub.ts';
import { accounts, madeUpToken } from './stand-in-hub.ts';
import { Registration } from './tenant.ts';
import { startWorld, type TestHub } from './world.ts';

const [addOns] = addOnVersions;
const ARGS = ['--unavailable-grace=1s', '--log-level=debug'];

let rig: Rig;
let hub: TestHub;
let local: Admin;
let operator: OperatorProcess;
let stop: () => Promise<unknown>;

beforeAll(async () => {
  ({ rig, hub, stop } = await startWorld());
  local = rig.admin;
  await configureHub(local, 'hub', hub.kubeconfig);
  operator = await rig.start({ args: ARGS });
});
afterAll(() => stop?.());

async function pending(options?) {
  const registration = await Registration.create(local, options);
  await registration.reaches('CommandPublished', 'ImportReady');
  const cluster = await registration.cluster();
  return { registration, cluster, account: { namespace: cluster, name: ACCOUNT } };
}

async function joined(options?) {
  const started = await pending(options);
  await hub.play.join(started.cluster);
  await started.registration.reaches('Ready');
  return started;
}

async function joinerOf(registration: Registration) {
  const file = path.join(await mkdtemp(path.join(rig.plane.dir, 'joiner-')), 'kubeconfig');
  await writeFile(file, (await registration.secret('import'))['bootstrap-kubeconfig']);
  const joiner = new Admin(file);
  onTestFinished(() => joiner.close());
  return joiner.client;
}

const onHub = (kind, name) => hub.admin.client.get(kind, name);
const patchCluster = (name, patch) => hub.admin.client.patch(managedClusters, { name }, patch);
const deleteOn = async (admin: Admin, kind, name) => {
  const object = await admin.waitFor(kind, name);
  await admin.client.delete(kind, object);
  return object.metadata.uid;
};
const comesBack = (admin: Admin, kind, name, uid) => admin.waitFor(kind, name, (now) => now.metadata.uid !== uid);
const gone = (registration: Registration) => until('the deletion', async () => !(await registration.get()));

describe('registering', () => {
  test('leads from a command to a kubeconfig, and shows a credential nowhere else', async () => {
    const { registration, cluster, account } = await pending({ name: '123' });
    const { namespace } = registration;
    expect(cluster).toMatch(/^registered-cluster-[0-9a-f]{10}$/);
    expect(await onHub(managedClusters, { name: cluster })).toMatchObject({
      metadata: { labels: { [LABEL.name]: '123', [LABEL.namespace]: namespace, [LABEL.clusterSet]: namespace } },
      spec: { hubAcceptsClient: true },
    });
    expect((await onHub(clusterSets, { name: namespace })).metadata.labels[LABEL.namespace]).toBe(namespace);
    expect((await registration.get()).metadata.finalizers).toEqual([FINALIZER.cluster]);
    const command = await registration.secret('import');
    const joinToken = parse(command['bootstrap-kubeconfig']).users[0].user.token;
    expect(command.importCommand).toContain(`--hub-token '${joinToken}' --hub-apiserver '${hub.plane.url}'`);
    await registration.reaches('WaitingForJoin');
    expect(await onHub(works, account)).toBeUndefined();

    hub.play.offline.add(cluster);
    await hub.play.join(cluster);
    await registration.reaches('WaitingForPermissions');
    expect(await registration.kubeconfig()).toBe('');
    await hub.play.resume(cluster);
    await registration.reaches('Ready');
    const token = await hub.play.issueToken(cluster);
    await expect.poll(() => registration.kubeconfig()).toContain(token);
    expect(parse(await registration.kubeconfig())).toMatchObject({
      'current-context': '123',
      clusters: [{ cluster: { server: `https://${cluster}.example.test:6443`, 'certificate-authority-data': base64(hub.plane.ca) } }],
    });
    expect(await registration.status()).toMatchObject({
      hubName: 'hub',
      clusterSecretRef: { name: '123-cluster-secret' },
      tokenExpirationTimestamp: '2099-01-01T00:00:00Z',
      capacity: { cpu: '8' },
    });
    await registration.reaches('Joined', 'ImportReady');
    expect(Object.keys(await registration.secret('import'))).toEqual(['importCommand']);
    expect(await onHub(kinds.ServiceAccount, { namespace: cluster, name: `${cluster}-join` })).toBeUndefined();
    expect(await onHub(kinds.ClusterRole, { name: `singapore:join:${cluster}` })).toBeUndefined();

    const pointer = await local.waitFor(kinds.ConfigMap, { namespace, name: '123-import' });
    const ran = await execa('sh', ['-c', pointer.data.importCommand], { reject: false });
    expect(ran).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('get secret') });
    const metrics = await operator.metrics();
    const shown = JSON.stringify([pointer, await registration.get(), await registration.events(), operator.log, metrics]);
    for (const secret of [token, joinToken, parse(hub.kubeconfig).users[0].user.token]) {
      expect(shown).not.toContain(secret.slice(-40));
      expect(shown).not.toContain(base64(secret).slice(0, 60));
    }
    expect(metrics).toContain('cluster_registration_hub_up{hub="hub"} 1');
    expect(metrics).toContain('cluster_registration_clusters{hub="hub",reason="Ready"}');
    expect(await operator.metric(`cluster_registration_token_expiry_seconds{namespace="${namespace}"`)).toBeGreaterThan(1e9);
    expect(await operator.metric('cluster_registration_kubeconfig_seconds_count')).toBeGreaterThan(0);
  });

  test('the API server refuses what cannot work, and names the cause', async () => {
    const create = (name, spec) => Registration.create(local, { namespace: 'default', name, spec });
    await expect(create('x'.repeat(51), {})).rejects.toThrow('RegisteredCluster name is too long (max 50 characters)');
    await expect(create('a', { location: ['root'] })).rejects.toThrow(/spec.location.*kcp/);
    await expect(create('a', { tokenValidity: '9m' })).rejects.toThrow(/spec.tokenValidity.*at least 10m/);
    await expect(create('a', { apiURL: 'https://me:pw@host' })).rejects.toThrow('spec.apiURL');
    await expect(create('a', { access: {} })).rejects.toThrow(/spec.access.*clusterRole/);
    await (await create('x'.repeat(50), null)).reaches('WaitingForJoin');
    expect(await onHub(clusterSets, { name: 'default' })).toBeUndefined();
  });

  test('approves the first agent of its own join identity, and leaves every other request pending', async () => {
    const [{ registration, cluster }, other] = await Promise.all([pending(), pending()]);
    const joiner = await joinerOf(registration);
    const conditions = async (name) => (await onHub(kinds.CertificateSigningRequest, name)).status.conditions;
    const refused = await Promise.all([
      requestCertificate(joiner, other.cluster, agentSubject(other.cluster)),
      requestCertificate(joiner, cluster, agentSubject(other.cluster)),
      requestCertificate(hub.admin.client, cluster, agentSubject(cluster)),
    ]);
    const first = await requestCertificate(joiner, cluster, agentSubject(cluster, 'one'));
    await expect.poll(() => conditions(first)).toMatchObject([{ type: 'Approved' }]);
    refused.push(await requestCertificate(joiner, cluster, agentSubject(cluster, 'two')));
    const retry = await requestCertificate(joiner, cluster, agentSubject(cluster, 'one'));
    await expect.poll(() => conditions(retry)).toMatchObject([{ type: 'Approved' }]);
    await operator.idle();
    for (const request of refused) expect(await conditions(request)).toBeUndefined();

    const before = await registration.secret('import');
    await registration.annotate(ANNOTATION.rejoin, 'again');
    await expect.poll(async () => (await registration.secret('import')).importCommand).not.toBe(before.importCommand);
    const second = await requestCertificate(await joinerOf(registration), cluster, agentSubject(cluster, 'two'));
    await expect.poll(() => conditions(second)).toMatchObject([{ type: 'Approved' }]);
  });

  test('reopens joining on request, until the rebuilt cluster is available', async () => {
    const { registration, cluster } = await joined();
    await registration.annotate(ANNOTATION.rejoin, '1');
    await registration.reaches('CommandPublished', 'ImportReady');
    const { rejoinTimestamp } = await registration.status();
    await until('the next second', () => Date.now() - Date.parse(rejoinTimestamp) > 1000);
    await hub.play.reportAvailable(cluster, 'True');
    await registration.reaches('Joined', 'ImportReady');
  });

  test.each([
    ['crds.yaml', 'current'],
    ['crdsv1.yaml', 'older'],
  ])('the command for an import Secret with %s installs exactly its objects', async (key, name) => {
    const { registration, cluster } = await pending();
    const crd = openCRD('operator.open-cluster-management.io', 'Klusterlet');
    const spec = { text: `it's "$HOME" \`id\` \\ é\n${'x'.repeat(150_000)}` };
    const klusterlet = { apiVersion: 'operator.open-cluster-management.io/v1', kind: 'Klusterlet', metadata: { name }, spec };
    await hub.play.writeImportSecret(cluster, { [key]: JSON.stringify(crd), 'import.yaml': '' });
    await registration.reaches('ImportSecretInvalid');
    expect(await registration.secret('import')).toEqual({});
    expect(await onHub(kinds.ServiceAccount, { namespace: cluster, name: `${cluster}-join` })).toBeUndefined();

    const expiration = '2098-01-01T00:00:00Z';
    await hub.play.writeImportSecret(cluster, { [key]: JSON.stringify(crd), 'import.yaml': JSON.stringify(klusterlet), expiration });
    await registration.status((status) => status.importExpirationTimestamp === expiration);
    const env = { KUBECONFIG: rig.plane.kubeconfig, KUBECACHEDIR: path.join(rig.plane.dir, name) };
    const { stdout } = await execa('sh', { input: (await registration.secret('import')).importCommand, env });
    expect(stdout.split('\n').map((line) => line.split(/[/ ]/)[1])).toEqual([crd.metadata.name, crd.metadata.name, name]);
    expect(JSON.parse(await local.kubectl(['get', 'klusterlet', name, '-o', 'json'])).spec).toEqual(spec);
  });

  test('a hub that withdraws its acceptance is obeyed', async () => {
    const { registration, cluster } = await pending();
    await patchCluster(cluster, { spec: { hubAcceptsClient: false } });
    await registration.reaches('HubDenied');
    expect(await registration.secret('import')).toEqual({});
    expect((await onHub(managedClusters, { name: cluster })).spec.hubAcceptsClient).toBe(false);
  });

  test('a spoke that relabels itself neither takes over, jams nor dies with the cluster of another tenant', async () => {
    const { cluster } = await joined();
    const namespace = await local.namespace();
    const labels = { [LABEL.name]: 'edge', [LABEL.namespace]: namespace, [LABEL.clusterSet]: 'elsewhere' };
    await hub.admin.client.create(managedClusters, header(managedClusters, { name: 'unmanaged', labels }));
    await patchCluster(cluster, { metadata: { labels: { [LABEL.namespace]: namespace, [LABEL.uid]: null } } });
    const victim = await pending({ namespace });
    expect(['unmanaged', cluster]).not.toContain(victim.cluster);
    await hub.admin.waitFor(managedClusters, { name: cluster }, (now) => now.metadata.labels[LABEL.namespace] !== namespace);
    await victim.registration.delete();
    await gone(victim.registration);
    for (const name of ['unmanaged', cluster]) expect(await onHub(managedClusters, { name })).toBeDefined();
  });

  test('a ManagedCluster deleted on the hub takes the kubeconfig with it and is replaced', async () => {
    const { registration, cluster } = await joined({ spec: { outputs: { argoCD: true } } });
    await deleteOn(hub.admin, managedClusters, { name: cluster });
    await registration.reaches('WaitingForJoin');
    const { status } = await registration.get();
    expect(status.managedClusterName).not.toBe(cluster);
    expect([status.apiURL, status.capacity, status.clusterSecretRef]).toEqual([undefined, undefined, undefined]);
    expect(status.conditions.map(({ type }) => type)).not.toContain('ManagedClusterJoined');
    expect([await registration.kubeconfig(), await registration.secret('argocd')]).toEqual(['', {}]);
  });
});

describe('access', () => {
  test('what a spoke reports badly gives a reason, and the last good Secret stays', async () => {
    const { registration, cluster } = await joined();
    const good = await registration.kubeconfig();
    await hub.play.issueToken(cluster, { token: 'abc\n    exec: {command: id}' });
    expect((await registration.reaches('TokenInvalid')).message).toContain('token characters');
    await hub.play.issueToken(cluster, { ca: '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n' });
    await expect.poll(async () => (await registration.reaches('TokenInvalid')).message).toContain('ca.crt');
    await hub.play.reportURL(cluster, 'https://me:pw@spoke.example.test');
    await registration.reaches('NoAPIURL');
    const token = await hub.play.issueToken(cluster);
    await operator.idle();
    expect(await registration.kubeconfig()).toBe(good);
    expect((await registration.status()).apiURL).toBeUndefined();
    expect((await registration.events()).join()).toMatch(/Warning NoAPIURL: .*spec.apiURL/);

    await registration.patch({ spec: { apiURL: 'https://public.example.test' } });
    await registration.reaches('Ready');
    expect(await registration.kubeconfig()).toMatch(new RegExp(`public.example.test[^]*${token}`));
    await hub.play.issueToken(cluster, { expires: new Date(Date.now() + 1500).toISOString() });
    await registration.reaches('TokenExpired');
  });

  test('mirrors the hub entry by entry, and forgets what the hub drops', async () => {
    const { registration, cluster } = await joined();
    const odd = { type: 'Odd', status: 'Unknown', lastTransitionTime: '2020-01-01T00:00:00Z', observedGeneration: 99 };
    const claims = [{ name: 'id.k8s.io', value: 'one' }, { name: 7 }];
    const conditions = [odd, { type: 'Ready', status: 'True', reason: 'Forged' }, { type: 'Bad', status: 1 }];
    await hub.play.report(cluster, { conditions, clusterClaims: claims, capacity: { memory: null, gpu: {} } });
    await registration.reaches('WaitingForJoin');
    const resource = await registration.get();
    expect(conditionOf(resource, 'Odd')).toEqual({ ...odd, observedGeneration: 1 });
    expect(resource.status.conditions.map(({ type }) => type).sort()).toEqual(
      ['AccessReady', 'ImportReady', 'Odd', 'Ready', 'Reconciling'],
    );
    expect([resource.status.clusterID, resource.status.clusterClaims, resource.status.capacity]).toEqual(['one', [claims[0]], { cpu: '8' }]);

    const twin = await pending({ namespace: registration.namespace, name: 'twin' });
    await patchCluster(twin.cluster, { metadata: { labels: { clusterID: 'one' } } });
    await twin.registration.reaches('SameClusterID', 'Duplicate');
    await hub.play.report(cluster, { clusterClaims: null });
    await expect.poll(async () => conditionOf(await twin.registration.get(), 'Duplicate')).toBeUndefined();
  });

  test("repairs its children here and on the hub, and keeps others' fields", async () => {
    const { registration, cluster, account } = await joined();
    const { namespace } = registration;
    const children = [
      [local, kinds.Secret, { namespace, name: 'edge-cluster-secret' }],
      [local, kinds.ConfigMap, { namespace, name: 'edge-import' }],
      [hub.admin, works, account],
      [hub.admin, addOns, { namespace: cluster, name: ADD_ON }],
      [hub.admin, clusterSets, { name: namespace }],
    ];
    for (const [admin, kind, name] of children) await comesBack(admin, kind, name, await deleteOn(admin, kind, name));

    const { spec } = await hub.admin.waitFor(works, account, (work) => work.status);
    const deleteOption = { propagationPolicy: 'Foreground' };
    await hub.admin.client.patch(works, account, { spec: { deleteOption, workload: { manifests: [] } } });
    await expect.poll(async () => (await onHub(works, account)).spec).toEqual({ ...spec, deleteOption });
    expect((await onHub(works, account)).metadata.finalizers).toEqual([FINALIZER.work]);

    await deleteOn(hub.admin, addOns, { namespace: cluster, name: ADD_ON });
    await registration.reaches('AddOnMissing');
  });

  test('an edited join command is replaced, and a foreign Secret is never overwritten', async () => {
    const namespace = await local.namespace();
    const name = { namespace, name: 'edge-cluster-secret' };
    await local.client.create(kinds.Secret, { ...header(kinds.Secret, name), data: { kubeconfig: base64('mine') } });
    const { registration, cluster } = await pending({ namespace });
    await local.client.patch(kinds.Secret, { namespace, name: 'edge-import' }, { data: { importCommand: base64('x') } });
    await expect.poll(async () => (await registration.secret('import')).importCommand).toContain('clusteradm join');
    await hub.play.join(cluster);
    await registration.reaches('NameConflict', 'AccessReady');
    await registration.reaches('NameConflict');
    expect(await registration.kubeconfig()).toBe('mine');
    await deleteOn(local, kinds.Secret, name);
    await registration.reaches('Ready');
  });

  test('narrows the grant, follows the add-on to its namespace, and writes the further outputs', async () => {
    const spec = { access: { clusterRole: 'edit', namespaces: ['a', 'b'] }, tokenValidity: '1h', outputs: { argoCD: true, clusterProfile: true } };
    const { registration, cluster, account } = await joined();
    await registration.patch({ spec });
    await hub.admin.client.patch(addOns, { namespace: cluster, name: ADD_ON }, { status: { namespace: 'moved' } }, { subresource: 'status' });
    await expect.poll(async () => (await onHub(works, account)).spec.workload.manifests).toMatchObject(
      ['a', 'b'].map((namespace) => ({ kind: 'RoleBinding', metadata: { namespace }, roleRef: { name: 'edit' }, subjects: [{ namespace: 'moved' }] })),
    );
    expect((await onHub(accounts, account)).spec.rotation).toEqual({ validity: '1h' });
    const bearerToken = await hub.play.issueToken(cluster);
    const config = JSON.stringify({ bearerToken, tlsClientConfig: { caData: base64(hub.plane.ca) } });
    const server = `https://${cluster}.example.test:6443`;
    await expect.poll(() => registration.secret('argocd')).toEqual({ name: 'edge', server, config, namespaces: 'a,b' });

    await registration.reaches('APIMissing', 'ClusterProfileReady');
    await registration.reaches('Ready');
    await installCRDs(local, [openCRD('multicluster.x-k8s.io', 'ClusterProfile', { versions: ['v1alpha1'], namespaced: true })]);
    await registration.reaches('Published', 'ClusterProfileReady');
    const uid = await deleteOn(local, clusterProfiles, registration);
    const profile = await local.waitFor(clusterProfiles, registration, (now) => now.metadata.uid !== uid && now.status);
    expect(profile.status).toMatchObject({ conditions: [{ type: 'ControlPlaneHealthy', status: 'True' }], accessProviders: [{ cluster: { server } }] });

    await registration.patch({ spec: { outputs: null } });
    await expect.poll(() => Promise.all([registration.secret('argocd'), local.client.get(clusterProfiles, registration)])).toEqual([{}, undefined]);
  });

  test('rotation waits for the spoke, and never publishes a token of the revoked identity', async () => {
    const { registration, cluster, account } = await joined();
    const old = await hub.play.issueToken(cluster, { token: madeUpToken('first') });
    await expect.poll(() => registration.kubeconfig()).toContain(old);
    const { uid } = (await onHub(accounts, account)).metadata;
    hub.play.offline.add(cluster);
    await registration.annotate(ANNOTATION.rotate, '1');
    await registration.reaches('WaitingForToken');
    await operator.idle();
    expect(await onHub(accounts, account)).toBeUndefined();

    await hub.play.resume(cluster);
    const second = await comesBack(hub.admin, accounts, account, uid);
    await hub.play.issueToken(cluster, { token: madeUpToken('first') });
    await comesBack(hub.admin, accounts, account, second.metadata.uid);
    expect(await registration.kubeconfig()).toContain(old);
    const fresh = await hub.play.issueToken(cluster, { token: madeUpToken('second') });
    await registration.reaches('Ready');
    expect(await registration.kubeconfig()).toContain(fresh);
  });
});

describe('deleting', () => {
  test('goes in order, waits for an available spoke, and does not chase a re-created add-on', async () => {
    const { registration, cluster } = await joined();
    const addOn = { namespace: cluster, name: ADD_ON };
    await hub.admin.client.patch(addOns, addOn, { metadata: { finalizers: ['example.test/hold'] } });
    await patchCluster(cluster, { metadata: { finalizers: ['example.test/hold'] } });
    const start = (await hub.requests()).length;
    const awaits = (kind) => expect.poll(async () => (await registration.reaches('Deleting')).message).toContain(`${kind} `);
    hub.play.offline.add(cluster);
    await registration.delete();
    await awaits('ManifestWork');
    await hub.play.resume(cluster);
    await awaits('ManagedClusterAddOn');
    await hub.admin.client.patch(addOns, addOn, { metadata: { finalizers: [] } });
    await hub.admin.client.create(addOns, header(addOns, addOn));
    await awaits('ManagedCluster');
    await patchCluster(cluster, { metadata: { finalizers: [] } });
    await gone(registration);
    const writes = (await hub.requests()).slice(start).filter(isWrite).filter(({ uri }) => uri.includes(cluster));
    expect([...new Set(writes.map(({ verb, resource }) => `${verb} ${resource}`))]).toEqual(
      ['manifestworks', 'managedserviceaccounts', 'managedclusteraddons', 'managedclusters', 'namespaces'].map((each) => `delete ${each}`),
    );
    expect(await onHub(addOns, addOn)).toBeDefined();
  });

  test('ends after the grace period for a spoke that is away, and warns', async () => {
    const { registration, cluster, account } = await joined();
    hub.play.offline.add(cluster);
    await hub.play.reportAvailable(cluster, 'Unknown');
    await registration.reaches('ClusterUnavailable');
    expect(await registration.kubeconfig()).toContain('token');
    await registration.delete();
    await gone(registration);
    expect([await onHub(works, account), await onHub(managedClusters, { name: cluster })]).toEqual([undefined, undefined]);
    await expect.poll(async () => (await registration.events()).join()).toContain('Warning SpokeNotCleaned');
  });
});

describe('sets', () => {
  const workspace = { 'toolchain.dev.openshift.com/provider': 'codeready-toolchain' };
  const createSet = (name, labels?, spec = {}) => hub.admin.client.create(clusterSets, { ...header(clusterSets, { name, labels }), spec });

  test("a workspace has a set until it is deleted, and no one else's set is touched", async () => {
    const foreign = { [LABEL.namespace]: 'foreign', [LABEL.installation]: 'another' };
    await Promise.all([createSet('existing'), createSet('unowned'), createSet('foreign', foreign)]);
    await Promise.all(['fresh', 'existing'].map((name) => local.namespace(name, workspace)));
    for (const name of ['fresh', 'existing']) {
      await hub.admin.waitFor(clusterSets, { name }, (set) => set.metadata.labels?.[LABEL.namespace] === name);
    }
    await local.namespace('existing', {});
    await deleteOn(local, kinds.Namespace, { name: 'fresh' });
    await expect.poll(() => onHub(clusterSets, { name: 'fresh' })).toBeUndefined();
    for (const name of ['existing', 'unowned', 'foreign']) expect(await onHub(clusterSets, { name })).toBeDefined();
  });

  test('a namespace named like a selector set gets no cluster until that set is gone', async () => {
    const namespace = await local.namespace();
    await createSet(namespace, undefined, { clusterSelector: { selectorType: 'LabelSelector' } });
    const registration = await Registration.create(local, { namespace });
    await registration.reaches('ClusterSetConflict');
    await deleteOn(hub.admin, clusterSets, { name: namespace });
    await registration.reaches('WaitingForJoin');
  });
});

test('the oldest ClusterRegistrar is not required, and any other is a duplicate', async () => {
  const create = (name) => local.client.create(clusterRegistrar, header(clusterRegistrar, { name, finalizers: [FINALIZER.registrar] }));
  const first = await create('a');
  await create('b');
  await local.condition(clusterRegistrar, { name: 'a' }, { type: 'Ready', reason: 'NotRequired' });
  await local.condition(clusterRegistrar, { name: 'b' }, { type: 'Ready', message: 'a clusterregistrar custom resource already exists' });
  await local.client.delete(clusterRegistrar, first);
  await local.condition(clusterRegistrar, { name: 'b' }, { type: 'Ready', reason: 'NotRequired' });
});

test('a restart checks every cluster and writes nothing, and --require-access binds new clusters alone', async () => {
  const [ready, waiting] = await Promise.all([joined(), pending()]);
  const writes = async () =>
    [...(await rig.requests()), ...(await hub.requests())].filter((entry) => isWrite(entry) && [ready, waiting].some(
      ({ registration, cluster }) => entry.namespace === registration.namespace || entry.uri.includes(cluster),
    ));
  await operator.idle();
  await operator.stop();
  const before = await writes();
  operator = await rig.start({ args: [...ARGS, '--require-access'] });
  const count = (await local.client.list(registeredCluster)).length;
  await until('every pass', async () => (await operator.metric('controller_runtime_reconcile_total{controller="registeredcluster"')) >= count);
  await operator.idle();
  expect(await writes()).toEqual(before);

  const registration = await Registration.create(local);
  expect((await registration.reaches('InvalidSpec')).message).toContain('spec.access');
  await registration.patch({ spec: { access: { clusterRole: 'view' } } });
  await registration.reaches('WaitingForJoin');
  await registration.patch({ spec: { access: null } });
  await registration.reaches('InvalidSpec');
});
