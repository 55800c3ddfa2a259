import { conditionOf, kinds, type Kind, type Resource } from '@quintet/shared-k8s';
import type { Admin } from '@quintet/test-kit';
import type { Bench } from '../bench.ts';
import { Lookout } from '../lookout.ts';
import { namesOf, percentile, timed, type Figure } from '../measure.ts';
import { Probes } from '../probes.ts';
import { manifest, NAMESPACE, patchEdit, type Original, type Scenario } from '../scenario.ts';

const PLANES = 5;
/** No version of Istio suits both sides, and the original's telemetry filters need a real istiod to admit them. */
const ORIGINAL_MESH = { version: '1.10.4', mixerlessTelemetry: { enabled: false } };

const kindOf = (apiVersion: string, kind: string, namespaced = true): Kind<Resource> => ({
  apiVersion,
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced,
});
const planes = kindOf('istio.banzaicloud.io/v1beta1', 'Istio');
const gateways = kindOf(planes.apiVersion, 'MeshGateway');
const validators = kindOf('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', false);

const planeOf = (name: string, spec: object = {}): Resource =>
  manifest(planes, name, { spec: { version: '1.30', ...spec } });
const egresses = async (names: string[]): Promise<Resource[]> =>
  names.map((name) =>
    manifest(gateways, name, {
      spec: { type: 'egress', ports: [{ name: 'http', port: 80, targetPort: 8080 }] },
    }),
  );

/** The original says `Available` once all is written. Ours keeps that for running pods. */
const isWritten: Scenario['isConverged'] = (resource) =>
  resource.status?.['Status'] === 'Available' || conditionOf(resource, 'Reconciled')?.status === 'True';

const isInstalled = (plane: Resource): unknown =>
  isWritten(plane) && !JSON.stringify(plane.status).includes('CRDs');

async function* controlPlanes(bench: Bench): AsyncGenerator<Figure> {
  const { world } = bench.stage;
  const lookout = new Lookout(world.cluster, { kind: planes });
  const installs = [];
  for (const plane of namesOf('plane', PLANES).map((name) => planeOf(name))) {
    await bench.settle(1000);
    installs.push(
      await timed(() =>
        Promise.all([world.client.create(planes, plane), lookout.when(plane.metadata, isInstalled)]),
      ),
    );
  }
  const what = `time to write a control plane once the CRDs exist, median of ${PLANES}`;
  yield { what, value: percentile(installs, 0.5), unit: 'ms', limit: 1000 };
}

async function* extras(bench: Bench): AsyncGenerator<Figure> {
  yield* new Probes(bench, (await bench.converge(await bench.draft(20))).resources).repairs(100);
  yield* controlPlanes(bench);
}

/** A stand-in for the Deployment controller, whose pods are ready at once. The original waits for that. */
function playDeployments({ cluster, client }: Admin): void {
  cluster.watch({ kind: kinds.Deployment }).onChange(({ before, after }) => {
    if (!after || before?.metadata.generation === after.metadata.generation) return;
    const replicas = after.spec?.replicas;
    const counts = {
      replicas,
      updatedReplicas: replicas,
      readyReplicas: replicas,
      availableReplicas: replicas,
    };
    const status = { ...counts, observedGeneration: after.metadata.generation };
    // The cluster may be closed by now.
    client.patch(kinds.Deployment, after.metadata, { status }, { subresource: 'status' }).catch(() => {});
  });
}

/** Banzai Cloud's operator wants its webhook's object, and writes no gateway before a pod of istiod runs. */
const original: Original = {
  // It writes PodDisruptionBudgets as policy/v1beta1.
  newestMinor: 24,
  async command(program, { world: { client }, rig }) {
    // With no rules, it is never called.
    const webhook = {
      name: 'unused.example.test',
      clientConfig: { service: { namespace: NAMESPACE, name: 'unused' } },
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    };
    await client.create(validators, manifest(validators, 'istio-operator-webhook', { webhooks: [webhook] }));
    const pod = manifest(kinds.Pod, 'istiod', {
      spec: { containers: [{ name: 'discovery', image: 'never-run' }] },
    });
    await client.create(kinds.Pod, { ...pod, metadata: { ...pod.metadata, labels: { app: 'istiod' } } });
    await client.patch(kinds.Pod, pod.metadata, { status: { phase: 'Running' } }, { subresource: 'status' });
    return [program, '--leader-election-enabled=false', `--webhook-cert-dir=${rig.plane.dir}/certs`];
  },
};

export default {
  kind: gateways,
  isConverged: isWritten,
  child: { kind: kinds.Service, nameOf: (name) => name },
  async prepare(stage) {
    playDeployments(stage.world);
    // No load balancer would give a default gateway its address.
    const spec = { gateways: { enabled: false }, ...(stage.side === 'original' && ORIGINAL_MESH) };
    const mesh = await stage.world.client.create(planes, planeOf('mesh', spec));
    const lookout = new Lookout(stage.world.cluster, { kind: planes });
    return {
      awaitSetUp: () => lookout.when(mesh.metadata, isInstalled),
      resources: egresses,
      edit: (resource, _child, mark) =>
        patchEdit(stage, gateways, resource, { spec: { serviceAnnotations: { mark } }, mark }),
    };
  },
  renderInput: async (names) => [planeOf('mesh'), ...(await egresses(names))],
  original,
  budget: { size: 200, extras },
} satisfies Scenario;
