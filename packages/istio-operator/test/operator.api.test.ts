import { readFile } from 'node:fs/promises';
import { get } from 'node:https';
import { text } from 'node:stream/consumers';
import { rootCertificates } from 'node:tls';
import { startControlPlane } from '@quintet/control-plane';
import { conditionOf, parseManifests } from '@quintet/shared-k8s';
import { Admin, bundleOf, isWrite, startRig } from '@quintet/test-kit';
import { execa } from 'execa';
import getPort from 'get-port';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { istio } from '../src/api/istio.ts';
import { kinds } from '../src/api/kinds.ts';
import { meshGateway } from '../src/api/mesh-gateway.ts';
import { remoteIstio } from '../src/api/remote-istio.ts';
import {
  clusterWide,
  encoded,
  handle,
  newPlane,
  objectOf,
  OPERATOR,
  rollOut,
  variablesOf,
} from './meshes.ts';
import { leaveAsPredecessor } from './predecessor.ts';

const rig = await startRig(OPERATOR);
afterAll(() => rig.stop());
const { admin } = rig;
const { client } = admin;
const spiffe = `127.0.0.1:${await getPort({ host: '127.0.0.1' })}`;
const args = [
  `--spiffe-address=${spiffe}`,
  `--spiffe-bind-address=${spiffe}`,
  '--remote-deletion-timeout=2s',
];
let operator = await rig.start({ args });

async function planeFor(spec?: object, name?: string) {
  const plane = await newPlane(admin, spec, name);
  onTestFinished(async () => void ((await plane.get()) && (await plane.remove())));
  return plane;
}

async function running(spec?: object) {
  const plane = await planeFor(spec);
  await rollOut(admin, plane.namespace, 'istiod-cp');
  await plane.reaches('Available', ({ version }) => version);
  return plane;
}

/** The operator's writes during a task, other than to the status and Events. */
async function writesDuring(task: () => Promise<unknown>) {
  await operator.idle();
  const before = (await rig.requests()).length;
  await task();
  await operator.idle();
  return (await rig.requests())
    .slice(before)
    .filter((entry) => isWrite(entry) && entry.subresource !== 'status' && entry.resource !== 'events');
}

const imageOf = ({ spec }) => spec.template.spec.containers[0].image;
const configOf = (map, key: string) => parseManifests(Buffer.from(map.data[key]))[0];
const setStatus = (kind, name, status) => client.patch(kind, name, { status }, { subresource: 'status' });
const labelsOf = async (name: string, cluster = admin) =>
  (await cluster.waitFor(kinds.Namespace, { name })).metadata.labels;

describe('a control plane', () => {
  test('installs, survives a kill half way, leaves its spec alone, and writes nothing after a restart', async () => {
    const foreign = {
      group: 'networking.istio.io',
      scope: 'Namespaced',
      names: { kind: 'Sidecar', plural: 'sidecars' },
      versions: [
        { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } },
      ],
    };
    const crd = await client.create(
      kinds.CustomResourceDefinition,
      objectOf(kinds.CustomResourceDefinition, { name: 'sidecars.networking.istio.io' }, { spec: foreign }),
    );
    const plane = await planeFor({
      meshPolicy: { mtlsMode: 'DISABLED' },
      defaultPodDisruptionBudget: { enabled: true },
    });
    await admin.waitFor(istio, plane, ({ status }) => status?.revision);
    await operator.stop('SIGKILL');
    operator = await rig.start({ args });

    expect((await plane.child(kinds.PeerAuthentication, 'default-cp')).spec.mtls.mode).toBe('DISABLE');
    await admin.condition(istio, plane, { type: 'Ready', message: 'waiting for Deployment istiod-cp' });
    await rollOut(admin, plane.namespace, 'istiod-cp');
    expect(await plane.reaches('Available')).toMatchObject({
      revision: plane.revision,
      revisioned: true,
      version: '1.30.3',
    });
    expect((await plane.get()).spec).toEqual({
      version: '1.30',
      global: false,
      meshPolicy: { mtlsMode: 'DISABLED' },
      defaultPodDisruptionBudget: { enabled: true },
    });
    expect((await client.get(kinds.CustomResourceDefinition, crd.metadata)).metadata.generation).toBe(1);
    const restart = async () => {
      await operator.stop();
      operator = await rig.start({ args });
    };
    expect(await writesDuring(restart)).toEqual([]);
  });

  test('restores each child that is deleted or changed', async () => {
    const plane = await running({
      autoMtls: false,
      mtls: true,
      defaultPodDisruptionBudget: { enabled: true },
    });
    const selection = { labelSelector: `istio.io/rev=${plane.revision}` };
    const childKinds = [
      'ServiceAccount',
      'ConfigMap',
      'Service',
      'Role',
      'RoleBinding',
      'ClusterRole',
      'ClusterRoleBinding',
      'Deployment',
      'HorizontalPodAutoscaler',
      'PodDisruptionBudget',
      'MutatingWebhookConfiguration',
      'ValidatingWebhookConfiguration',
      'PeerAuthentication',
      'DestinationRule',
    ];
    const children = (
      await Promise.all(childKinds.map((kind) => client.list(kinds[kind], selection)))
    ).flat();
    expect(children).toHaveLength(20);
    const restored = children.map(async (child) => {
      const kind = kinds[child.kind];
      await client.patch(kind, child.metadata, { metadata: { labels: { app: 'other' } } });
      await admin.waitFor(
        kind,
        child.metadata,
        ({ metadata }) => metadata.labels.app === child.metadata.labels.app,
      );
      await client.delete(kind, child);
      await admin.waitFor(kind, child.metadata, ({ metadata }) => metadata.uid !== child.metadata.uid);
    });
    await Promise.all(restored);

    const crd = await admin.waitFor(kinds.CustomResourceDefinition, {
      name: 'peerauthentications.security.istio.io',
    });
    const policy = await plane.child(kinds.PeerAuthentication, 'default-cp');
    await client.delete(kinds.CustomResourceDefinition, crd);
    await admin.waitFor(
      kinds.CustomResourceDefinition,
      crd.metadata,
      ({ metadata }) => metadata.uid !== crd.metadata.uid,
    );
    await plane.child(
      kinds.PeerAuthentication,
      'default-cp',
      ({ metadata }) => metadata.uid !== policy.metadata.uid,
    );
  });

  test('keeps what istiod and the autoscaler wrote, and repairs istiod while its webhook refuses everything', async () => {
    const plane = await running({ sidecarInjector: { enableNamespacesByDefault: true } });
    const validator = { name: `istiod-cp-${plane.namespace}` };
    const injector = { name: `istio-sidecar-injector-cp-${plane.namespace}` };
    const caBundle = encoded(rootCertificates[0]);
    const others = async () => {
      await client.patch(kinds.ValidatingWebhookConfiguration, validator, [
        { op: 'replace', path: '/webhooks/0/failurePolicy', value: 'Fail' },
      ]);
      await client.patch(
        kinds.MutatingWebhookConfiguration,
        injector,
        [0, 1, 2].map((index) => ({
          op: 'add',
          path: `/webhooks/${index}/clientConfig/caBundle`,
          value: caBundle,
        })),
      );
      await client.patch(kinds.Deployment, { ...plane, name: 'istiod-cp' }, { spec: { replicas: 4 } });
    };
    expect(await writesDuring(others)).toEqual([]);

    const marked = {
      groupVersionKind: { kind: 'ValidatingWebhookConfiguration' },
      patches: [{ path: '/metadata/labels/team?', value: 'mesh' }],
    };
    await plane.change({
      mtls: true,
      logging: { level: 'debug' },
      sidecarInjector: null,
      k8sResourceOverlays: [marked],
    });
    expect((await plane.reaches('ReconcileFailed')).ErrorMessage).toMatch(
      /PeerAuthentication.*failed calling webhook/,
    );
    expect(
      (
        await plane.child(kinds.Deployment, 'istiod-cp', (live) =>
          JSON.stringify(live).includes('level=debug'),
        )
      ).spec.replicas,
    ).toBe(4);
    expect(await client.get(kinds.ValidatingWebhookConfiguration, validator)).toMatchObject({
      metadata: { labels: { team: 'mesh' } },
      webhooks: [{ failurePolicy: 'Fail' }],
    });
    expect(
      (await client.get(kinds.MutatingWebhookConfiguration, injector)).webhooks.map(
        ({ clientConfig }) => clientConfig.caBundle,
      ),
    ).toEqual([caBundle, caBundle]);
  });

  test('names the field of a bad spec, leaves its children as they are, recovers, and can be deleted meanwhile', async () => {
    const plane = await running({ gateways: { egress: { enabled: true } } });
    const faults = [
      [{ version: '1.100' }, /^spec.version: "1.100" is not supported; use 1.30 or 1.31/],
      [{ mixer: { enabled: true } }, /^spec.mixer.enabled: /],
      [{ proxy: { dnsRefreshRate: 'often' } }, /^spec.proxy.dnsRefreshRate: /],
      [
        { meshConfig: { outboundTrafficPolicy: { mode: 'CLOSED' } } },
        /^spec.meshConfig.outboundTrafficPolicy.mode: /,
      ],
      [
        { k8sResourceOverlays: [{ patches: [{ path: '/spec/nothing', value: 'x' }] }] },
        /^spec.k8sResourceOverlays\[0\].patches\[0\]: /,
      ],
      [{ global: true }, /^spec.global: /],
    ];
    const good = {
      version: '1.30',
      global: false,
      mixer: null,
      proxy: null,
      meshConfig: null,
      k8sResourceOverlays: null,
    };
    const attempts = async () => {
      for (const [spec, message] of faults) {
        await plane.change({
          ...good,
          ...spec,
          ...(!spec.global && { trustDomain: 'changed.example' }),
          ...(spec.global && { trustDomain: null }),
        });
        expect((await plane.reaches('ReconcileFailed')).ErrorMessage).toMatch(message);
      }
    };
    expect(await writesDuring(attempts)).toEqual([]);
    expect(await admin.events(plane)).toContainEqual(
      expect.stringMatching(/^Warning UnsupportedVersion: spec.version/),
    );

    await plane.change({
      ...good,
      useMCP: true,
      mtls: true,
      meshPolicy: { mtlsMode: 'PERMISSIVE' },
      gateways: null,
    });
    expect((await plane.reaches('Available')).ErrorMessage).toBeUndefined();
    expect(conditionOf(await plane.get(), 'IgnoredFields')).toMatchObject({
      status: 'True',
      message: 'spec.useMCP',
    });
    await expect
      .poll(() => admin.events(plane))
      .toContainEqual(expect.stringMatching(/^Warning MeshWidePolicyConflict/));
    expect(await client.list(meshGateway, plane)).toEqual([]);

    await plane.change({ version: 'none' });
    await plane.reaches('ReconcileFailed');
    await plane.remove();
    expect(await clusterWide(admin, plane.revision)).toEqual([]);
  });

  test('is global only once in a cluster, and then labels namespaces', async () => {
    const first = await planeFor({ global: undefined, autoInjectionNamespaces: ['late', 'pinned'] });
    await first.child(kinds.Deployment, 'istiod');
    const [second, third] = [await planeFor({ global: undefined }), await planeFor({ global: true })];
    await second.child(kinds.Deployment, 'istiod-cp');
    expect((await third.reaches('ReconcileFailed')).ErrorMessage).toBe(
      `spec.global: Istio ${first.namespace}/cp is the global control plane`,
    );

    await admin.namespace('pinned', { 'istio.io/rev': 'other' });
    await admin.namespace('late');
    await expect.poll(() => labelsOf('late')).toMatchObject({ 'istio-injection': 'enabled' });
    expect(await labelsOf('pinned')).not.toHaveProperty('istio-injection');
    await admin.condition(istio, first, { type: 'InUse', status: 'True' });
    await first.change({ autoInjectionNamespaces: [] });
    await expect.poll(() => labelsOf('late')).not.toHaveProperty('istio-injection');

    await first.remove();
    await rollOut(admin, third.namespace, 'istiod');
    await expect
      .poll(() => clusterWide(admin, third.revision))
      .toContain('ValidatingWebhookConfiguration istiod-default-validator');
  });

  test('shares the node agents with a second one, which takes them over when the first goes', async () => {
    const first = await planeFor({ ambient: { enabled: true } });
    await first.child(kinds.DaemonSet, 'ztunnel');
    const second = await planeFor({ sidecarInjector: { initCNIConfiguration: { enabled: true } } });
    expect(
      (await admin.condition(istio, second, { type: 'IgnoredFields', status: 'True' })).message,
    ).toContain(`Istio ${first.namespace}/cp has it`);
    expect(await client.list(kinds.DaemonSet, second)).toEqual([]);
    await first.remove();
    await second.child(kinds.DaemonSet, 'istio-cni-node-cp');
  });

  test('serves the trust roots of its namespace and domain over HTTPS', async () => {
    const plane = await planeFor({ pilot: { spiffe: { operatorEndpoints: { enabled: true } } } });
    for (const [index, domain] of ['cluster.local', 'other.example'].entries()) {
      const metadata = {
        namespace: plane.namespace,
        name: domain,
        labels: { 'istio.banzaicloud.io/trust-domain': domain },
      };
      await client.create(
        kinds.Secret,
        objectOf(kinds.Secret, metadata, {
          type: 'istio.banzaicloud.io/trust-bundle-ca',
          stringData: { certs: rootCertificates[index] },
        }),
      );
    }
    const ca = (await plane.child(kinds.ConfigMap, 'istio-operator-webhook-cabundle-cp')).data['cacert.pem'];
    const url = configOf(await plane.child(kinds.ConfigMap, 'istio-cp'), 'mesh').caCertificates[0]
      .spiffeBundleUrl;
    const fetched = (target: string) =>
      new Promise((resolve, reject) => get(target, { ca }, resolve).on('error', reject));
    const keys = async () => JSON.parse(await text(await fetched(url))).keys;
    await expect
      .poll(keys)
      .toMatchObject([{ use: 'x509-svid', x5c: [rootCertificates[0].replaceAll(/-----.*-----|\s/g, '')] }]);
    expect((await fetched(url.replace(/&.*/, ''))).statusCode).toBe(400);
  });
});

describe('gateways', () => {
  test('wait for their Istio and their address, and follow istiod in an upgrade', async () => {
    const namespace = await admin.namespace();
    const gateway = handle(admin, meshGateway, namespace, 'edge');
    const plane = handle(admin, istio, namespace, 'cp');
    await gateway.create({
      type: 'ingress',
      ports: [{ port: 80 }],
      istioControlPlane: { name: 'cp' },
      maxReplicas: 3,
      minReplicas: 2,
    });
    expect((await gateway.reaches('ReconcileFailed')).ErrorMessage).toBe(
      'spec.istioControlPlane: there is no such Istio',
    );
    await plane.create({ version: '1.30', global: false, meshExpansion: true });
    onTestFinished(() => plane.remove());
    const front = { namespace, name: 'istio-meshexpansion-gateway-cp' };
    for (const name of ['istiod-cp', 'edge', front.name]) await rollOut(admin, namespace, name);
    await admin.condition(istio, plane, {
      type: 'Ready',
      message: `waiting for the address of MeshGateway ${front.name}`,
    });

    await setStatus(kinds.Service, front, {
      loadBalancer: { ingress: [{ ip: '127.0.0.9' }, { hostname: 'localhost' }] },
    });
    expect((await plane.reaches('Available')).GatewayAddress).toEqual(['127.0.0.1', '127.0.0.9']);
    const networks = configOf(
      await client.get(kinds.ConfigMap, { namespace, name: 'istio-cp' }),
      'meshNetworks',
    );
    expect(networks.networks.network1.gateways).toEqual([
      { address: '127.0.0.1', port: 15443 },
      { address: '127.0.0.9', port: 15443 },
    ]);
    await gateway.change({
      serviceAnnotations: { 'service.banzaicloud.io/ip-address-override': '127.0.0.7' },
    });
    expect((await gateway.reaches('Available')).GatewayAddress).toEqual(['127.0.0.7']);

    await plane.change({ version: '1.31.2' });
    await admin.waitFor(kinds.Deployment, { namespace, name: 'istiod-cp' }, (live) =>
      imageOf(live).endsWith(':1.31.2'),
    );
    await admin.condition(meshGateway, gateway, { type: 'Ready', message: 'waiting for istiod 1.31.2' });
    expect(imageOf(await client.get(kinds.Deployment, gateway))).toMatch(/:1.30.3$/);
    await rollOut(admin, namespace, 'istiod-cp');
    expect(
      (await admin.waitFor(kinds.Deployment, gateway, (live) => imageOf(live).endsWith(':1.31.2'))).spec
        .replicas,
    ).toBe(2);
    const crd = await client.get(kinds.CustomResourceDefinition, {
      name: 'virtualservices.networking.istio.io',
    });
    expect(JSON.stringify(crd.spec)).toContain('prefixRewrite');
  });

  test('marked createOnly are released, and then left to their user', async () => {
    const plane = await running({ gateways: { egress: { enabled: true } } });
    const { metadata } = await plane.child(meshGateway, 'istio-egressgateway-cp');
    await plane.change({ gateways: { egress: { createOnly: true, replicaCount: 3 } } });
    await plane.reaches('Available');
    await plane.change({ gateways: null });
    await plane.reaches('Available');
    const kept = await client.get(meshGateway, metadata);
    expect([kept.metadata.uid, kept.metadata.ownerReferences, kept.spec.replicaCount]).toEqual([
      metadata.uid,
      undefined,
      1,
    ]);
  });

  test("do not take someone else's Service", async () => {
    const plane = await running();
    const gateway = handle(admin, meshGateway, plane.namespace, 'taken');
    const service = await client.create(
      kinds.Service,
      objectOf(
        kinds.Service,
        { namespace: plane.namespace, name: 'taken' },
        { spec: { ports: [{ port: 1 }] } },
      ),
    );
    await gateway.create({ type: 'egress', ports: [], istioControlPlane: { name: 'cp' } });
    expect((await gateway.reaches('ReconcileFailed')).ErrorMessage).toMatch(
      /^Service .*taken already exists and was not made by this operator/,
    );
    expect(await client.get(kinds.Service, gateway)).toEqual(service);
    await gateway.remove();
  });
});

describe("the Go operator's objects", () => {
  test('are left running at 1.10.4, then adopted in place, and their leftovers swept', async () => {
    const plane = await planeFor({
      version: '1.10.4',
      pilot: { image: 'gcr.io/istio-release/pilot:1.10.4' },
    });
    await plane.reaches('ReconcileFailed');
    const old = await leaveAsPredecessor(admin, await plane.get());
    await plane.change({ version: '1.30' });
    const deployment = await plane.child(
      kinds.Deployment,
      'istiod-cp',
      (live) => imageOf(live) === 'docker.io/istio/pilot:1.30.3',
    );
    expect([deployment.metadata.uid, deployment.spec.replicas]).toEqual([old.deployment.metadata.uid, 3]);
    expect(variablesOf(deployment.spec.template.spec.containers[0])).not.toHaveProperty(
      'PILOT_ENABLE_STATUS',
    );
    await rollOut(admin, plane.namespace, 'istiod-cp');
    await plane.reaches('Available');

    expect(await client.get(kinds.Service, old.service.metadata)).toMatchObject({
      metadata: { uid: old.service.metadata.uid },
      spec: { clusterIP: old.service.spec.clusterIP },
    });
    const webhook = await client.get(kinds.MutatingWebhookConfiguration, old.webhook.metadata);
    expect([webhook.metadata.uid, webhook.metadata.ownerReferences]).toEqual([
      old.webhook.metadata.uid,
      undefined,
    ]);
    expect(webhook.webhooks.map(({ name }) => name)).toEqual([
      'rev.namespace.sidecar-injector.istio.io',
      'rev.object.sidecar-injector.istio.io',
    ]);
    expect(await client.get(kinds.EnvoyFilter, old.filter.metadata)).toBeUndefined();
    expect(await client.get(kinds.Deployment, old.citadel.metadata)).toBeUndefined();
    expect(await client.get(kinds.Secret, old.root.metadata)).toEqual(old.root);
  });

  test("keep a gateway's cluster IP and node port, and lose its cluster role", async () => {
    const plane = await running();
    const id = { namespace: plane.namespace, name: 'edge' };
    const spec = { type: 'ingress', ports: [{ name: 'http', port: 80 }], istioControlPlane: { name: 'cp' } };
    const owner = await client.create(
      meshGateway,
      objectOf(meshGateway, { ...id, annotations: { 'quintet.dev/paused': 'true' } }, { spec }),
    );
    const old = await leaveAsPredecessor(admin, owner, plane.revision);
    await client.patch(meshGateway, id, { metadata: { annotations: null } });
    const service = await admin.waitFor(kinds.Service, id, (live) => live.spec.ports.length === 2);
    expect([service.spec.clusterIP, service.spec.ports.find(({ port }) => port === 80).nodePort]).toEqual([
      old.service.spec.clusterIP,
      old.service.spec.ports[0].nodePort,
    ]);
    expect(
      (await admin.waitFor(kinds.Deployment, id, (live) => imageOf(live).endsWith(':1.30.3'))).metadata.uid,
    ).toBe(old.deployment.metadata.uid);
    expect(await client.get(kinds.ClusterRole, old.role.metadata)).toBeUndefined();
  });

  test("are removed with an Istio that was never adopted, and Citadel's Secrets go to Citadel", async () => {
    const plane = await planeFor({ version: '1.10.4' });
    await plane.reaches('ReconcileFailed');
    const old = await leaveAsPredecessor(admin, await plane.get());
    await plane.remove();
    expect(await clusterWide(admin, plane.revision)).toEqual([]);
    expect((await client.get(kinds.Secret, old.issued.metadata)).metadata.ownerReferences).toMatchObject([
      { uid: old.citadel.metadata.uid },
    ]);
    expect(await client.get(kinds.Secret, old.root.metadata)).toEqual(old.root);
  });
});

describe('a remote cluster', () => {
  const secretFor = (namespace: string, name: string, data: object) =>
    client.apply(kinds.Secret, objectOf(kinds.Secret, { namespace, name }, { data }));

  test('is attached, repaired and detached; one that stops answering is reported, and given up in the end', async () => {
    const second = await startControlPlane();
    const far = new Admin(second.kubeconfig);
    onTestFinished(() => far.close().then(() => second.stop()));
    const plane = await running({ gateways: { egress: { enabled: true } } });
    const { namespace, revision } = plane;
    const remote = handle(admin, remoteIstio, namespace, 'west');
    const spec = {
      istioControlPlane: { name: 'cp' },
      enabledServices: [{ name: 'zipkin', podIPs: ['10.1.0.5'], ports: [{ port: 9411 }] }],
    };
    await remote.create(spec);
    expect((await remote.reaches('ReconcileFailed')).ErrorMessage).toMatch(/no Secret west/);
    const kubeconfig = encoded(await readFile(second.kubeconfig, 'utf8'));
    await secretFor(namespace, 'west', { config: kubeconfig });
    await remote.reaches('ReconcileFailed', ({ ErrorMessage }) => ErrorMessage.includes('the one key west'));
    await secretFor(namespace, 'west', { west: kubeconfig });

    const labels = {
      app: 'istiod',
      istio: 'pilot',
      'istio.io/rev': revision,
      'sidecar.istio.io/inject': 'false',
    };
    await client.create(kinds.ServiceAccount, objectOf(kinds.ServiceAccount, { namespace, name: 'default' }));
    const pod = await client.create(
      kinds.Pod,
      objectOf(
        kinds.Pod,
        { namespace, name: 'istiod', labels },
        { spec: { containers: [{ name: 'discovery', image: 'pilot' }] } },
      ),
    );
    await setStatus(kinds.Pod, pod.metadata, {
      podIP: '10.1.0.4',
      conditions: [{ type: 'Ready', status: 'True' }],
    });
    await rollOut(far, namespace, 'istio-egressgateway-cp');
    await remote.reaches('Available');
    const slices = await far.client.list(kinds.EndpointSlice, { namespace });
    expect(
      slices.map(({ endpoints, ports }) => [endpoints[0].addresses, ports.map(({ port }) => port)]),
    ).toEqual([
      [['10.1.0.4'], [15012, 15017]],
      [['10.1.0.5'], [9411]],
    ]);
    expect((await client.get(kinds.Secret, remote)).metadata.labels).toEqual({
      'istio/multiCluster': 'true',
      'istio.io/rev': revision,
    });
    await plane.child(kinds.ConfigMap, 'istio-cp', (map) => configOf(map, 'meshNetworks').networks.west);
    await plane.child(
      kinds.Deployment,
      'istiod-cp',
      ({ spec: live }) => variablesOf(live.template.spec.containers[0]).EXTERNAL_ISTIOD === 'true',
    );

    const webhook = await far.waitFor(kinds.MutatingWebhookConfiguration, {
      name: `istio-sidecar-injector-cp-${namespace}`,
    });
    expect(webhook.webhooks[0].clientConfig.service.path).toBe('/inject/cluster/west/net/west');
    await far.client.delete(kinds.MutatingWebhookConfiguration, webhook);
    await far.waitFor(kinds.MutatingWebhookConfiguration, webhook.metadata);
    await far.namespace('shop');
    await admin.namespace('shop', { 'istio.io/rev': revision });
    await expect.poll(() => labelsOf('shop', far)).toMatchObject({ 'istio.io/rev': revision });

    await remote.remove();
    expect(await clusterWide(far, revision)).toEqual([]);
    expect(await far.client.list(kinds.Service, { namespace })).toEqual([]);
    expect(await labelsOf('shop', far)).not.toHaveProperty(['istio.io/rev']);
    expect((await client.get(kinds.Secret, remote)).metadata.labels).toBeUndefined();

    await remote.create(spec);
    await remote.reaches('Reconciling');
    await second.stop();
    expect((await remote.reaches('ReconcileFailed')).ErrorMessage).toMatch(
      /the remote cluster cannot be used/,
    );
    await plane.remove();
    expect(await remote.get()).toBeUndefined();
  }, 120_000);

  test('is refused if its kubeconfig would run a program', async () => {
    const plane = await planeFor();
    const kubeconfig = JSON.stringify({
      clusters: [],
      users: [{ name: 'user', user: { exec: { command: 'true' } } }],
    });
    await secretFor(plane.namespace, 'east', { east: encoded(kubeconfig) });
    const remote = handle(admin, remoteIstio, plane.namespace, 'east');
    await remote.create({ istioControlPlane: { name: 'cp' }, enabledServices: [] });
    await remote.reaches('ReconcileFailed', ({ ErrorMessage }) => ErrorMessage.includes('uses exec'));
    expect((await client.get(kinds.Secret, remote)).metadata.labels).toBeUndefined();
    await remote.remove();
  });
});

test('release lets go of a control plane, and the next start adopts it; repairs can be turned off', async () => {
  const plane = await running();
  await operator.stop();
  await execa(bundleOf(OPERATOR), ['release'], { env: { KUBECONFIG: admin.kubeconfig } });
  const released = await plane.get();
  expect([released.status.Status, released.metadata.finalizers]).toEqual(['Unmanaged', undefined]);
  operator = await rig.start({ args: [...args, '--watch-created-resources-events=false'] });
  await plane.reaches('Available');
  expect((await plane.get()).metadata.finalizers).toEqual(['istio-operator.finializer.banzaicloud.io']);
  expect(
    await writesDuring(async () =>
      client.delete(kinds.ConfigMap, await plane.child(kinds.ConfigMap, 'istio-cp')),
    ),
  ).toEqual([]);
});
