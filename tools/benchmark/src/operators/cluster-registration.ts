import { readFile } from 'node:fs/promises';
import { conditionOf, kinds, type KubeObject, type Resource, type Secret } from '@quintet/shared-k8s';
import { clusterName } from '../../../../packages/cluster-registration/src/adoption.ts';
import { LABEL } from '../../../../packages/cluster-registration/src/api/names.ts';
import { JOINED } from '../../../../packages/cluster-registration/src/api/registered-cluster.ts';
import { managedClusters } from '../../../../packages/cluster-registration/src/ocm/kinds.ts';
import * as kit from '../../../../packages/cluster-registration/test/kit.ts';
import type { Bench } from '../bench.ts';
import { Lookout } from '../lookout.ts';
import { percentile, timed, type Figure } from '../measure.ts';
import { manifest, NAMESPACE, type Play, type Scenario, type Stage } from '../scenario.ts';

// One API server is both the operator's cluster and its hub. The stand-in plays multicluster engine and the spokes.

const ROTATIONS = 20;
/** The default of 100 requests a second would be all that is measured. */
const HUB = { QPS: '10000', Burst: 10_000, importMode: 'ImportSecret' };
const IMPORT = { 'crdsv1.yaml': '# CRDs\n'.repeat(500), 'import.yaml': '# objects\n'.repeat(500) };

const kind = kit.registeredCluster;
const secretOf = (name: string): string => `${name}-cluster-secret`;
const holds = (secret: Secret, text: string): boolean =>
  atob(secret.data?.['kubeconfig'] ?? '').includes(text);
const registrations = async (names: string[]): Promise<Resource[]> =>
  names.map((name) => manifest(kind, name, { spec: {} }));

const hubs = new WeakMap<Stage, kit.StandInHub>();

async function startHub(stage: Stage): Promise<kit.StandInHub> {
  const { rig, world, side } = stage;
  // The original knows only the older version.
  const accounts = kit.openCRD('authentication.open-cluster-management.io', 'ManagedServiceAccount', {
    versions: ['v1beta1', 'v1alpha1'],
    namespaced: true,
  });
  const others = kit.ADD_ON_CRDS.filter(({ metadata }) => metadata.name !== accounts.metadata.name);
  const hub = await kit.makeHub(rig.plane, [...kit.CORE_CRDS, ...others, accounts]);
  stage.defer(() => hub.close());
  const kubeconfig = side === 'original' ? await readFile(stage.rivalKubeconfig, 'utf8') : hub.kubeconfig;
  await kit.configureHub(world, 'hub', kubeconfig, HUB);
  hubs.set(stage, hub.play);
  return hub.play;
}

async function prepare(stage: Stage): Promise<Play> {
  const hub = await startHub(stage);
  const { cluster } = stage.world;
  const tenants = new Lookout(cluster, { kind });
  const namespaces = new Lookout(cluster, { kind: kinds.Namespace });
  const accounts = new Lookout(cluster, { kind: kit.accounts });
  const works = new Lookout(cluster, { kind: kit.works });
  const spokes = new Map<string, { name: string; joined: Promise<void> }>();
  let stopped = false;
  stage.defer(() => (stopped = true));

  /** The floor publishes no status on the way, so its spokes do not wait for one. */
  const told = (
    tenant: string,
    check: (resource: kit.RegisteredCluster) => unknown,
  ): Promise<unknown> | undefined =>
    stage.side === 'floor' ? undefined : tenants.when({ namespace: NAMESPACE, name: tenant }, check);
  const join = async (name: string, tenant: string): Promise<void> => {
    await namespaces.when({ name });
    await hub.writeImportSecret(name, IMPORT);
    await told(tenant, ({ status }) => status?.importCommandRef?.name);
    await accounts.when({ namespace: name, name: kit.ACCOUNT });
    await hub.join(name);
    // The original acts on `Joined` only at the next change that the spoke reports.
    await told(tenant, (resource) => conditionOf(resource, JOINED));
    await hub.report(name, { version: { kubernetes: 'v1.34.1' } });
  };
  cluster.watch({ kind: managedClusters }).onChange(({ before, after }) => {
    const tenant = after?.metadata.labels?.[LABEL.name];
    if (before || !after || !tenant) return;
    const joined = join(after.metadata.name, tenant).catch((error: unknown) => {
      if (!stopped) throw error;
    });
    spokes.set(tenant, { name: after.metadata.name, joined });
  });

  return {
    resources: registrations,
    edit: ({ metadata }, _child, mark) => ({
      send: () => hub.reportURL(spokes.get(metadata.name)?.name ?? '', `https://${mark}.example.test`),
      shows: (secret) => holds(secret, mark),
    }),
    alias: clusterName,
    async awaitTurn(resource, { kind: written, metadata }: KubeObject) {
      const name = clusterName(resource);
      if (metadata.namespace === name) await namespaces.when({ name });
      if (written !== kind.kind && metadata.name !== secretOf(resource.metadata.name)) return;
      await works.when({ namespace: name, name: kit.ACCOUNT }, (work) => conditionOf(work, 'Applied'));
      await spokes.get(resource.metadata.name)?.joined;
    },
  };
}

async function* rotations(bench: Bench): AsyncGenerator<Figure> {
  const [{ metadata }] = (await bench.converge(await bench.draft(1))).resources as [Resource];
  const secrets = new Lookout(bench.stage.world.cluster, { kind: kinds.Secret });
  const name = { namespace: NAMESPACE, name: secretOf(metadata.name) };
  await secrets.when(name);
  const samples = [];
  while (samples.length < ROTATIONS) {
    const token = kit.madeUpToken();
    const arrived = secrets.when(name, (secret) => holds(secret, token));
    samples.push(
      await timed(() =>
        Promise.all([
          hubs.get(bench.stage)?.issueToken(clusterName({ metadata } as Resource), { token }),
          arrived,
        ]),
      ),
    );
  }
  const what = 'time from a new token on the hub to the kubeconfig';
  yield { what: `${what}, median`, value: percentile(samples, 0.5), unit: 'ms' };
  yield { what: `${what}, worst of ${ROTATIONS}`, value: percentile(samples, 1), unit: 'ms', limit: 2000 };
}

export default {
  kind,
  isConverged: ({ status }: kit.RegisteredCluster) => status?.clusterSecretRef?.name,
  child: { kind: kinds.Secret, nameOf: secretOf },
  prepare,
  renderInput: registrations,
  original: { command: async (program) => [program, 'manager'] },
  budget: { size: 1000, extras: rotations },
} satisfies Scenario;
