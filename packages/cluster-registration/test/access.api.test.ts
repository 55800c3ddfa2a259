import { conditionOf, kinds, toBase64 } from '@quintet/shared-k8s';
import { isWrite } from '@quintet/test-kit';
import { describe, expect, test } from 'vitest';
import { ADD_ON, ANNOTATION, FINALIZER } from '../src/api/names.ts';
import { header } from '../src/objects.ts';
import { clusterSets, managedClusters, works } from '../src/ocm/kinds.ts';
import { clusterProfiles } from '../src/resources/cluster-profile.ts';
import { installCRDs, openCRD } from './crds.ts';
import { expectLateCreateToBeUndone } from './late-create.ts';
import { accounts, madeUpToken } from './stand-in-hub.ts';
import {
  addOns,
  hub,
  local,
  operator,
  shareWorld,
  pending,
  joined,
  onHub,
  patchCluster,
  deleteOn,
  comesBack,
  gone,
} from './scene.ts';

shareWorld();

describe('access', () => {
  test('what a spoke reports badly gives a reason, and the last good Secret stays', async () => {
    const { registration, cluster } = await joined();
    const good = await registration.kubeconfig();
    await hub.play.issueToken(cluster, { token: 'abc\n    exec: {command: id}' });
    expect((await registration.reaches('TokenInvalid')).message).toContain('token characters');
    await hub.play.issueToken(cluster, {
      ca: '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n',
    });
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
    const odd = {
      type: 'Odd',
      status: 'Unknown',
      lastTransitionTime: '2020-01-01T00:00:00Z',
      observedGeneration: 99,
    };
    const claims = [{ name: 'id.k8s.io', value: 'one' }, { name: 7 }];
    const conditions = [odd, { type: 'Ready', status: 'True', reason: 'Forged' }, { type: 'Bad', status: 1 }];
    await hub.play.report(cluster, {
      conditions,
      clusterClaims: claims,
      capacity: { memory: null, gpu: {} },
    });
    await registration.reaches('WaitingForJoin');
    const resource = await registration.get();
    expect(conditionOf(resource, 'Odd')).toEqual({ ...odd, observedGeneration: 1 });
    expect(resource.status.conditions.map(({ type }) => type).sort()).toEqual([
      'AccessReady',
      'ImportReady',
      'Odd',
      'Ready',
      'Reconciling',
    ]);
    expect([resource.status.clusterID, resource.status.clusterClaims, resource.status.capacity]).toEqual([
      'one',
      [claims[0]],
      { cpu: '8' },
    ]);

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
    for (const [admin, kind, name] of children)
      await comesBack(admin, kind, name, await deleteOn(admin, kind, name));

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
    await local.client.create(kinds.Secret, {
      ...header(kinds.Secret, name),
      data: { kubeconfig: toBase64('mine') },
    });
    const { registration, cluster } = await pending({ namespace });
    await local.client.patch(
      kinds.Secret,
      { namespace, name: 'edge-import' },
      { data: { importCommand: toBase64('x') } },
    );
    await expect
      .poll(async () => (await registration.secret('import')).importCommand)
      .toContain('clusteradm join');
    await hub.play.join(cluster);
    await registration.reaches('NameConflict', 'AccessReady');
    await registration.reaches('NameConflict');
    expect(await registration.kubeconfig()).toBe('mine');
    await deleteOn(local, kinds.Secret, name);
    await registration.reaches('Ready');
  });

  test('narrows the grant, follows the add-on to its namespace, and writes the further outputs', async () => {
    const spec = {
      access: { clusterRole: 'edit', namespaces: ['a', 'b'] },
      tokenValidity: '1h',
      outputs: { argoCD: true, clusterProfile: true },
    };
    const { registration, cluster, account } = await joined();
    await registration.patch({ spec });
    await hub.admin.client.patch(
      addOns,
      { namespace: cluster, name: ADD_ON },
      { status: { namespace: 'moved' } },
      { subresource: 'status' },
    );
    await expect
      .poll(async () => (await onHub(works, account)).spec.workload.manifests)
      .toMatchObject(
        ['a', 'b'].map((namespace) => ({
          kind: 'RoleBinding',
          metadata: { namespace },
          roleRef: { name: 'edit' },
          subjects: [{ namespace: 'moved' }],
        })),
      );
    expect((await onHub(accounts, account)).spec.rotation).toEqual({ validity: '1h' });
    const bearerToken = await hub.play.issueToken(cluster);
    const config = JSON.stringify({ bearerToken, tlsClientConfig: { caData: toBase64(hub.plane.ca) } });
    const server = `https://${cluster}.example.test:6443`;
    await expect
      .poll(() => registration.secret('argocd'))
      .toEqual({ name: 'edge', server, config, namespaces: 'a,b' });

    await registration.reaches('APIMissing', 'ClusterProfileReady');
    await registration.reaches('Ready');
    await installCRDs(local, [
      openCRD('multicluster.x-k8s.io', 'ClusterProfile', { versions: ['v1alpha1'], namespaced: true }),
    ]);
    await registration.reaches('Published', 'ClusterProfileReady');
    const uid = await deleteOn(local, clusterProfiles, registration);
    const profile = await local.waitFor(
      clusterProfiles,
      registration,
      (now) => now.metadata.uid !== uid && now.status,
    );
    expect(profile.status).toMatchObject({
      conditions: [{ type: 'ControlPlaneHealthy', status: 'True' }],
      accessProviders: [{ cluster: { server } }],
    });

    await registration.patch({ spec: { outputs: null } });
    await expect
      .poll(() =>
        Promise.all([registration.secret('argocd'), local.client.get(clusterProfiles, registration)]),
      )
      .toEqual([{}, undefined]);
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
    const awaits = (kind) =>
      expect.poll(async () => (await registration.reaches('Deleting')).message).toContain(`${kind} `);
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
    const writes = (await hub.requests())
      .slice(start)
      .filter(isWrite)
      .filter(({ uri }) => uri.includes(cluster));
    expect([...new Set(writes.map(({ verb, resource }) => `${verb} ${resource}`))]).toEqual(
      [
        'manifestworks',
        'managedserviceaccounts',
        'managedclusteraddons',
        'managedclusters',
        'namespaces',
      ].map((each) => `delete ${each}`),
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
    expect([await onHub(works, account), await onHub(managedClusters, { name: cluster })]).toEqual([
      undefined,
      undefined,
    ]);
    await expect.poll(async () => (await registration.events()).join()).toContain('Warning SpokeNotCleaned');
  });

  test('undoes a create that comes too late, unless an agent or another installation has the cluster', () =>
    expectLateCreateToBeUndone(local, hub.admin, operator));
});
