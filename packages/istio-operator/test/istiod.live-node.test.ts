import { X509Certificate } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { rootCertificates } from 'node:tls';
import { operatorImage } from '@quintet/images';
import { startCluster } from '@quintet/local-cluster';
import { Admin, installChart, isWrite, referenceData, until, userOf } from '@quintet/test-kit';
import { afterAll, describe, expect, test } from 'vitest';
import { ISTIO_VERSION, realImages } from '../../../tools/demo/src/operators/istio-operator/images.ts';
import { kinds } from '../src/api/kinds.ts';
import { meshGateway } from '../src/api/mesh-gateway.ts';
import { comparable } from './injected.ts';
import { clusterWide, handle, newPlane, objectOf, OPERATOR, upstream, variablesOf } from './meshes.ts';

const WAIT_MS = 180_000;
const images = await realImages();
const cluster = await startCluster({ images: [...images, await operatorImage(OPERATOR)] });
const admin = new Admin(cluster.kubeconfig);
afterAll(async () => {
  await admin.close();
  await cluster.stop();
});
await installChart(admin, OPERATOR, ['--wait']);

/** The canary uses most settings, so that real istiod judges the configuration that they give. */
const address = { enabled: true, host: 'sink.tools', port: 9000 };
const AWKWARD = 'a "quoted" {{ .Values }} }} \\ text\nof two lines';
const CANARY = {
  pilot: { maxReplicas: 1, spiffe: { operatorEndpoints: { enabled: true } } },
  istiod: { enableAnalysis: true, multiControlPlaneSupport: true },
  sds: { tokenAudience: 'other-audience' },
  meshPolicy: { mtlsMode: 'STRICT' },
  autoMtls: false,
  meshExpansion: true,
  multiMesh: true,
  globalDomain: 'global',
  gateways: {
    ingress: { enabled: true },
    meshExpansion: { enabled: false },
    k8singress: { enabled: true, enableHttps: true },
  },
  localityLB: { enabled: true, distribute: [{ from: 'eu/*', to: { 'eu/*': 80, 'us/*': 20 } }] },
  tracing: { tracer: 'datadog', customTags: { team: { literal: { value: 'a' } } } },
  istioCoreDNS: { enabled: true },
  httpProxyEnvs: { httpProxy: 'http://proxy.tools:3128' },
  proxy: {
    envoyStatsD: address,
    envoyMetricsService: address,
    envoyAccessLogService: address,
    holdApplicationUntilProxyStarts: true,
  },
  sidecarInjector: { injectedContainerAdditionalEnvVars: [{ name: 'NOTE', value: AWKWARD }] },
  meshConfig: { connectTimeout: '3s' },
};

const stable = await newPlane(
  admin,
  { global: true, tags: ['prod'], autoInjectionNamespaces: ['meshed'], pilot: { maxReplicas: 1 } },
  'stable',
  'istio-system',
);
await stable.reaches('Available', undefined, WAIT_MS);
await admin.namespace('meshed');
await admin.namespace('plain');
await admin.namespace('tagged', { 'istio.io/rev': 'prod' });
await admin.waitFor(
  kinds.Namespace,
  { name: 'meshed' },
  ({ metadata }) => metadata.labels['istio-injection'],
);

const logOf = (deployment: string) =>
  admin.kubectl(['logs', '-n', 'istio-system', `deployment/${deployment}`]);
const app = { name: 'app', image: 'busybox', command: ['sleep', '3600'] };

/** A pod as the API server would store it. */
function admit(namespace: string, { metadata = {}, spec = { containers: [app] } } = {}) {
  const pod = objectOf(kinds.Pod, { ...metadata, namespace, name: metadata.name ?? 'pod' }, { spec });
  return until('the pod to be admitted', () => admin.client.create(kinds.Pod, pod, { dryRun: true }), 30_000);
}

const revisionIn = async (namespace: string) =>
  (await admit(namespace)).metadata.annotations?.['istio.io/rev'];
const proxyOf = ({ spec }) =>
  [...(spec.initContainers ?? []), ...spec.containers].find(({ name }) => name === 'istio-proxy');

async function expectInjectedAs(input: string, output: string) {
  const podIn = (file: string) => {
    // One sample has an absolute path where the API server takes only a relative one.
    const [workload] = JSON.parse(
      JSON.stringify(upstream(`rendered/injection/${file}`)).replaceAll('/some-path', 'some-path'),
    );
    const { metadata, spec } = workload.spec.template ?? workload;
    return { metadata: { ...metadata, name: workload.metadata.name.toLowerCase() }, spec };
  };
  const [ours, official] = await Promise.all([admit('meshed', podIn(input)), admit('plain', podIn(output))]);
  expect(comparable(ours)).toEqual(comparable(official));
  expect(variablesOf(proxyOf(ours)).CA_ADDR).toBe('istiod.istio-system.svc:15012');
}

test('istiod trusts and closes its webhooks, and none of that makes the operator write', async () => {
  const isClosed = ({ webhooks }) =>
    webhooks.every(({ clientConfig, failurePolicy }) => clientConfig.caBundle && failurePolicy === 'Fail');
  for (const name of ['istiod', 'istiod-default-validator'])
    await admin.waitFor(kinds.ValidatingWebhookConfiguration, { name }, isClosed, WAIT_MS);
  for (const name of ['istio-sidecar-injector', 'istio-revision-tag-prod'])
    await admin.waitFor(kinds.MutatingWebhookConfiguration, { name }, isClosed);
  await admin.waitFor(kinds.ConfigMap, { namespace: 'meshed', name: 'istio-ca-root-cert' });

  await admin.kubectl([
    'annotate',
    'istio',
    'stable',
    '-n',
    'istio-system',
    'reconcile.fluxcd.io/requestedAt=now',
  ]);
  await stable.reaches('Available', (status) => status.lastHandledReconcileAt === 'now');
  const writes = (await cluster.audit()).filter(
    (entry) =>
      entry.user === userOf(OPERATOR) && isWrite(entry) && entry.resource.endsWith('webhookconfigurations'),
  );
  expect(writes.map(({ code }) => code)).toEqual([201, 201, 201, 201]);
});

test('istiod refuses a bad VirtualService, and the CRD a misspelt field', async () => {
  const apply = (apiVersion, kind, spec) =>
    admin.kubectl(
      ['apply', '-n', 'meshed', '-f', '-'],
      JSON.stringify({ apiVersion, kind, metadata: { name: 'bad' }, spec }),
    );
  await expect(apply('networking.istio.io/v1', 'VirtualService', { hosts: ['a'] })).rejects.toThrow(
    /validation.istio.io.*denied/,
  );
  await expect(
    apply('security.istio.io/v1', 'AuthorizationPolicy', { rules: [{ form: [] }] }),
  ).rejects.toThrow(/unknown field "spec.rules\[0\].form"/);
});

describe.runIf(process.env['REFERENCE_DATA'])('pods are injected as by the official template', () => {
  const inputs = process.env['REFERENCE_DATA']
    ? readdirSync(referenceData('istio/upstream/rendered/injection')).filter((file) =>
        file.endsWith('.in.yaml'),
      )
    : [];
  test.each(inputs)('%s', (input) => expectInjectedAs(input, input.replace('.in.', '.out.')));
});

test('a real pilot-agent in an injected pod gets a certificate for its service account', async () => {
  const proxy = {
    name: 'istio-proxy',
    image: 'auto',
    env: [{ name: 'OUTPUT_CERTS', value: '/var/lib/istio/data' }],
  };
  const metadata = {
    namespace: 'meshed',
    name: 'agent',
    annotations: { 'sidecar.istio.io/interceptionMode': 'NONE' },
  };
  const spec = { terminationGracePeriodSeconds: 1, containers: [{ ...app, image: images[1].name }, proxy] };
  await admin.client.create(kinds.Pod, objectOf(kinds.Pod, metadata, { spec }));
  const read = (file: string) =>
    admin.kubectl([
      'exec',
      '-n',
      'meshed',
      'agent',
      '-c',
      'istio-proxy',
      '--',
      'cat',
      `/var/lib/istio/data/${file}`,
    ]);
  const certificate = new X509Certificate(
    await until('a certificate', () => read('cert-chain.pem'), WAIT_MS),
  );
  const root = await admin.client.get(kinds.ConfigMap, { namespace: 'meshed', name: 'istio-ca-root-cert' });
  expect(certificate.subjectAltName).toBe('URI:spiffe://cluster.local/ns/meshed/sa/default');
  expect(certificate.verify(new X509Certificate(root.data['root-cert.pem']).publicKey)).toBe(true);
  expect((await stable.reaches('Available', ({ usage }) => usage.pods === 1)).usage).toEqual({
    namespaces: 2,
    pods: 1,
    stalePods: 0,
  });
});

test('a gateway whose labels change keeps its Service, and always has a ready endpoint', async () => {
  const gateway = handle(admin, meshGateway, 'plain', 'edge');
  await gateway.create({
    type: 'ingress',
    ports: [{ port: 80, targetPort: 8080 }],
    labels: { tier: 'old' },
    terminationGracePeriodSeconds: 1,
  });
  const { GatewayAddress } = await gateway.reaches('Available', undefined, WAIT_MS);
  expect(GatewayAddress).toEqual([expect.stringMatching(/^10\.97\./)]);
  await until("the gateway's agent to get a certificate", async () =>
    /generated new workload certificate/.test(
      await admin.kubectl(['logs', '-n', 'plain', 'deployment/edge']),
    ),
  );

  const slices = admin.cluster.watch({ kind: kinds.EndpointSlice, namespaces: ['plain'] });
  await admin.cluster.synced();
  const readyCounts = [];
  slices.onChange(() =>
    readyCounts.push(
      slices
        .list()
        .flatMap(({ endpoints }) => endpoints ?? [])
        .filter(({ conditions }) => conditions.ready).length,
    ),
  );
  await gateway.change({ labels: { tier: 'new' } });
  await admin.waitFor(kinds.Service, gateway, ({ spec }) => spec.selector.tier === 'new', WAIT_MS);
  await expect
    .poll(async () =>
      (await admin.client.list(kinds.Pod, { namespace: 'plain' })).map(
        ({ metadata }) => metadata.labels.tier,
      ),
    )
    .toEqual(['new']);
  expect(Math.min(...readyCounts)).toBe(1);
  expect((await gateway.reaches('Available')).GatewayAddress).toEqual(GatewayAddress);
  await gateway.remove();
});

test('with the CNI plugin on, pods get the validation container', async () => {
  // No node has this label, so the agent, which would rewrite the node's network settings, never starts.
  const nowhere = {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: 'none', operator: 'Exists' }] }],
      },
    },
  };
  await stable.change({ sidecarInjector: { initCNIConfiguration: { enabled: true, affinity: nowhere } } });
  await stable.reaches('Available');
  // A change to the pod has the kubelet refresh its mounted ConfigMaps now.
  await admin.kubectl(['annotate', 'pod', '-n', 'istio-system', '-l', 'app=istiod', 'refresh=now']);
  await expect.poll(async () => (await admit('meshed')).spec.initContainers[0].name).toBe('istio-validation');
  if (process.env['REFERENCE_DATA']) await expectInjectedAs('hello.in.yaml', 'hello.cni.out.yaml');
});

test('a tag moves to a second revision, which stays whole when the first is deleted', async () => {
  const labels = { 'istio.banzaicloud.io/trust-domain': 'cluster.local' };
  await admin.client.create(
    kinds.Secret,
    objectOf(
      kinds.Secret,
      { namespace: 'istio-system', name: 'roots', labels },
      { type: 'istio.banzaicloud.io/trust-bundle-ca', stringData: { certs: rootCertificates[0] } },
    ),
  );
  const canary = await newPlane(admin, { ...CANARY, tags: ['prod'] }, 'canary', 'istio-system');
  await canary.reaches('Available', undefined, WAIT_MS);
  expect(await revisionIn('tagged')).toBe(stable.revision);
  const tag = await admin.waitFor(kinds.MutatingWebhookConfiguration, { name: 'istio-revision-tag-prod' });
  await stable.change({ tags: [] });
  await expect.poll(() => revisionIn('tagged')).toBe(canary.revision);
  expect((await admin.waitFor(kinds.MutatingWebhookConfiguration, tag.metadata)).metadata.uid).toBe(
    tag.metadata.uid,
  );
  expect(await revisionIn('meshed')).toBe(stable.revision);

  const pod = await admit('tagged', {
    metadata: { annotations: { 'sidecar.istio.io/nativeSidecar': 'false' } },
  });
  expect(pod.spec.containers.map(({ name }) => name)).toEqual(['istio-proxy', 'app']);
  expect(proxyOf(pod)).toMatchObject({
    image: `docker.io/istio/proxyv2:${ISTIO_VERSION}`,
    lifecycle: { postStart: { exec: { command: ['pilot-agent', 'wait'] } } },
  });
  expect(variablesOf(proxyOf(pod))).toMatchObject({
    NOTE: AWKWARD,
    ISTIO_META_DNS_CAPTURE: 'true',
    ISTIO_META_WORKLOAD_NAME: 'pod',
  });
  expect(JSON.parse(variablesOf(proxyOf(pod)).PROXY_CONFIG)).toMatchObject({
    discoveryAddress: 'istiod-canary.istio-system.svc:15012',
    statsdUdpAddress: 'sink.tools:9000',
  });
  expect(pod.spec.containers[1]).toMatchObject({
    ...app,
    env: [{ name: 'HTTP_PROXY', value: 'http://proxy.tools:3128' }],
  });
  await until('the gateway to get a certificate', async () =>
    /generated new workload certificate/.test(await logOf('istio-ingressgateway-canary')),
  );

  await admin.waitFor(
    kinds.ValidatingWebhookConfiguration,
    { name: 'istiod-canary-istio-system' },
    ({ webhooks }) => webhooks[0].failurePolicy === 'Fail',
    WAIT_MS,
  );
  const routing = await admin.kubectl([
    'get',
    'gw,vs,dr,pa',
    '-n',
    'istio-system',
    '-l',
    `istio.io/rev=${canary.revision}`,
    '-o',
    'json',
  ]);
  for (const { metadata, ...item } of JSON.parse(routing).items) {
    const copy = {
      ...item,
      status: undefined,
      metadata: { name: `${metadata.name}-copy`, namespace: metadata.namespace, labels: metadata.labels },
    };
    await admin.client.create(kinds[item.kind], copy, { dryRun: true });
  }
  for (const istiod of ['istiod', 'istiod-canary'])
    expect(
      (await logOf(istiod))
        .split('\n')
        .filter((line) => /forbidden|invalid mesh|failed to read mesh/i.test(line)),
    ).toEqual([]);

  expect(await logOf('istiod-canary')).toMatch(
    /Loaded SPIFFE trust bundle for: cluster.local, containing 1 certs/,
  );

  const root = await admin.waitFor(kinds.Secret, { namespace: 'istio-system', name: 'istio-ca-secret' });
  await stable.remove();
  expect(await clusterWide(admin, stable.revision)).toEqual([]);
  await expect
    .poll(() => clusterWide(admin, canary.revision))
    .toContain('ValidatingWebhookConfiguration istiod-default-validator');
  await expect
    .poll(() => admin.client.get(kinds.Deployment, { namespace: 'istio-system', name: 'istiod' }))
    .toBeUndefined();
  await canary.reaches('Available');
  expect(await revisionIn('tagged')).toBe(canary.revision);
  expect(await admin.client.get(kinds.Secret, root.metadata)).toEqual(root);
});
