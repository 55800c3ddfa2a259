import { controllerOf, keyOf, type Pass } from '@quintet/shared-k8s';
import pLimit from 'p-limit';
import type { IstioSpec, IstioStatus } from '../api/istio.ts';
import { kinds, type Manifest } from '../api/kinds.ts';
import { meshGateway } from '../api/mesh-gateway.ts';
import { isRevisioned, type Claims } from '../claims.ts';
import { injectionLabels } from '../namespaces.ts';
import { planeOf, type Plane } from '../plane.ts';
import { isRolledOut } from '../readiness.ts';
import { buildComponents, ignoredFields, type Component } from '../resources/components.ts';
import { declaredGateways, frontRole } from '../resources/declared-gateways.ts';
import { serviceTypeOf } from '../resources/gateway.ts';
import { only } from '../resources/manifest.ts';
import { policyConflict } from '../resources/policy.ts';
import { alone, type Member } from '../resources/surroundings.ts';
import { DEFAULT_VALIDATOR, tagWebhookName } from '../resources/webhooks.ts';
import type { SpiffeEndpoint } from '../spiffe/endpoint.ts';
import type { CrdKeeper } from './crds.ts';
import { Holding, settle } from './holding.ts';
import { relabel } from './labelling.ts';
import { sweepPlane } from './leftovers.ts';
import { MANAGED, OWNER_ANNOTATION, ownerOf } from './site.ts';
import { reportIgnored } from './status.ts';
import { reportUsage } from './usage.ts';
import type { World } from './world.ts';
import { awaitedWorkloads, retiring, writeAll } from './writes.ts';

type IstioPass = Pass<IstioSpec, IstioStatus>;

export interface Services {
  world: World;
  crds: CrdKeeper;
  spiffe: SpiffeEndpoint | undefined;
}

/** Two new control planes must not both find the global place free. */
const inTurn = pLimit(1);

/** Decides on the names, and stores that before any child has one. */
function decide(pass: IstioPass, { istios, settings }: World): Promise<Plane> {
  const read = (): Plane =>
    planeOf(pass.spec, pass.resource.metadata, isRevisioned(pass.resource, istios.list()), settings);
  if (pass.resource.status?.revisioned !== undefined) return Promise.resolve().then(read);
  return inTurn(async () => {
    const plane = read();
    buildComponents(plane, alone(plane));
    await pass.saveStatus({
      Status: 'Created',
      ErrorMessage: undefined,
      revision: plane.revision,
      revisioned: plane.revisioned,
    });
    return plane;
  });
}

function membersOf({ resource }: IstioPass, world: World): Member[] {
  return world.remotesOf(resource).map(({ metadata, spec, status }) => ({
    cluster: metadata.name,
    network: (spec as { networkName?: string }).networkName || metadata.name,
    addresses: status?.GatewayAddress ?? [],
  }));
}

/** Makes a `createOnly` gateway if it is missing, and gives up one that the Istio still owns. */
async function createOnce({ client, owner }: Holding, world: World, gateway: Manifest): Promise<void> {
  const live = world.gateways.get(gateway.metadata);
  if (!live) return void (await client.create(meshGateway, gateway));
  if (controllerOf(live)?.uid !== owner.metadata.uid) return;
  const { resourceVersion, ownerReferences = [] } = live.metadata;
  const others = ownerReferences.filter(({ uid }) => uid !== owner.metadata.uid);
  const metadata = {
    resourceVersion,
    ownerReferences: others,
    labels: { [MANAGED.key]: null },
    annotations: { [OWNER_ANNOTATION]: null },
  };
  await client.patch(meshGateway, live.metadata, { metadata });
}

/** The names of the webhooks that pass from one control plane to another, and who should have each. */
function sharedWebhooks({ tags, defaultValidator }: Claims): Map<string, string | undefined> {
  return new Map([
    [DEFAULT_VALIDATOR, defaultValidator],
    ...[...tags].map(([tag, holder]) => [tagWebhookName(tag), holder] as const),
  ]);
}

/** Runs each component as soon as those that it needs are written. One that fails stops only its dependants. */
async function install(
  components: Component[],
  crds: Promise<boolean>,
  write: (component: Component) => Promise<void>,
): Promise<void> {
  const done = new Map([['crds', crds]]);
  for (const component of components) {
    const needs = Promise.all(component.needs.flatMap((name) => done.get(name) ?? []));
    done.set(
      component.name,
      needs.then(async (met) => met.every(Boolean) && write(component).then(() => true)),
    );
  }
  await settle([...done.values()]);
}

/** Brings one control plane in line with its spec, and returns what it waits for. */
export async function reconcileIstio(pass: IstioPass, { world, crds, spiffe }: Services): Promise<string[]> {
  const plane = await decide(pass, world);
  const { spec, revision, version } = plane;
  const { resource, client, report } = pass;
  const gateways = declaredGateways(plane);
  const front = gateways.find(({ role }) => role === frontRole(plane));
  const addresses =
    (front && world.gateways.get({ ...plane, name: front.name })?.status?.GatewayAddress) ?? [];
  const claims = world.claims(resource, plane);
  const spiffeCertificate =
    (spec.pilot.spiffe.operatorEndpoints.enabled && (await spiffe?.certificate(client))) || '';
  const hasNeighbour = world.istios
    .list()
    .some(({ metadata }) => metadata.namespace === plane.namespace && metadata.name !== plane.name);
  const around = { claims, addresses, hasNeighbour, remotes: membersOf(pass, world), spiffeCertificate };
  const components = buildComponents(plane, around);
  const objects = components.flatMap((component) => component.objects);

  reportIgnored(pass, ignoredFields(plane, around, objects));
  reportUsage(pass, world, plane, claims);
  report.status({ GatewayAddress: addresses.length > 0 ? addresses : undefined });
  const conflict = policyConflict(spec);
  if (conflict && resource.status?.observedGeneration !== resource.metadata.generation)
    report.event('Warning', 'MeshWidePolicyConflict', conflict);

  const holding = new Holding(world.site, client, resource, { revision });
  const shared = sharedWebhooks(claims);
  const isServing = (): boolean =>
    isRolledOut(world.site.cache(kinds.Deployment).get({ ...plane, name: plane.local('istiod') }));
  const upgrading = resource.status?.version !== version.full;
  const isCreateOnly = ({ kind, metadata }: Manifest): boolean =>
    kind === meshGateway.kind &&
    gateways.some(({ name, createOnly }) => createOnly && name === metadata.name);
  /** Another installer's default validator stays, and a webhook changes hands only to an istiod that can answer it. */
  const isOthers = (object: Manifest): boolean => {
    const live = shared.has(object.metadata.name) ? holding.cached(object) : undefined;
    if (!live || holding.owns(live)) return false;
    return ownerOf(live) ? !isServing() : object.metadata.name === DEFAULT_VALIDATOR;
  };
  const write = async ({ name, objects: own }: Component): Promise<void> => {
    const managed = own.filter((object) => !isCreateOnly(object) && !isOthers(object));
    await settle([
      writeAll(holding, managed, { held: upgrading && name !== 'istiod' }, [...shared.keys()]),
      ...own.filter(isCreateOnly).map((gateway) => createOnce(holding, world, gateway)),
    ]);
  };
  const established = crds.ensure(client, version);
  const listed = plane.revisioned ? undefined : spec.autoInjectionNamespaces;
  // A webhook that another control plane is about to take stays until then, so that no pod misses its sidecar.
  const passing = world.site
    .heldBy(resource)
    .filter(({ metadata }) => spec.istiod.enabled && shared.get(metadata.name));
  await settle([
    install(components, established, write),
    holding.prune([...objects, ...passing, ...retiring(holding, objects)]),
    relabel(client, world.namespaces.list(), (metadata) => injectionLabels(metadata, revision, listed)),
  ]);

  if (upgrading && (isServing() || !spec.istiod.enabled)) {
    await sweepPlane(holding, objects, revision);
    report.status({ version: version.full });
  }
  const pending = front && addresses.length === 0 && serviceTypeOf(front.spec) !== 'NodePort';
  return [
    ...only(!(await established), "Istio's CRDs"),
    ...awaitedWorkloads(holding, [...objects, ...borrowedAgents(world, plane, claims)]),
    ...only(upgrading && plane.usesCni, 'the node agents to follow istiod'),
    ...only(pending, `the address of MeshGateway ${front?.name}`),
  ];
}

/** The CNI DaemonSet of another control plane, where this one relies on it. */
function borrowedAgents({ site }: World, plane: Plane, claims: Claims): Manifest[] {
  const borrowed = plane.usesCni && claims.cni !== keyOf(plane);
  return borrowed ? site.cache(kinds.DaemonSet).list() : [];
}
