import { keyOf, type Pass } from '@quintet/shared-k8s';
import pLimit from 'p-limit';
import type { IstioSpec, IstioStatus } from '../api/istio.ts';
import { kinds } from '../api/kinds.ts';
import { isRevisioned } from '../claims.ts';
import { injectionLabels } from '../namespaces.ts';
import { planeOf, type Plane } from '../plane.ts';
import { buildComponents, ignoredFields } from '../resources/components.ts';
import { frontGateway } from '../resources/declared-gateways.ts';
import { serviceTypeOf } from '../resources/gateway.ts';
import { filled, only } from '../resources/manifest.ts';
import { policyConflict } from '../resources/policy.ts';
import { alone, type Surroundings } from '../resources/surroundings.ts';
import type { SpiffeEndpoint } from '../spiffe/endpoint.ts';
import type { CrdKeeper } from './crds.ts';
import { Holding, settle } from './holding.ts';
import { install, isServing } from './install.ts';
import { relabel } from './labelling.ts';
import { sweepPlane } from './leftovers.ts';
import { reportIgnored } from './status.ts';
import { reportUsage } from './usage.ts';
import type { World } from './world.ts';
import { awaitedWorkloads } from './writes.ts';

type IstioPass = Pass<IstioSpec, IstioStatus>;

export interface Services {
  world: World;
  crds: CrdKeeper;
  spiffe: SpiffeEndpoint | undefined;
}

/** Two new control planes must not both find the global place free. */
const inTurn = pLimit(1);

/** Decides on the names, and stores that before any child has one. A spec that is refused decides nothing. */
async function decide(pass: IstioPass, { istios, settings }: World): Promise<Plane> {
  const read = (): Plane =>
    planeOf(pass.spec, pass.resource.metadata, isRevisioned(pass.resource, istios.list()), settings);
  if (pass.resource.status?.revisioned !== undefined) return read();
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

async function observe(
  { resource, client }: IstioPass,
  { world, spiffe }: Services,
  plane: Plane,
): Promise<Surroundings> {
  const { name, namespace } = plane;
  const front = frontGateway(plane);
  const certificate = plane.spec.pilot.spiffe.operatorEndpoints.enabled
    ? await spiffe?.certificate(client)
    : undefined;
  return {
    claims: world.claims(resource, plane),
    addresses: (front && world.gateways.get({ namespace, name: front.name })?.status?.GatewayAddress) ?? [],
    remotes: world.remotesOf(resource).map(({ metadata, spec, status }) => ({
      cluster: metadata.name,
      network: (spec as { networkName?: string }).networkName || metadata.name,
      addresses: status?.GatewayAddress ?? [],
    })),
    hasNeighbour: world.istios
      .list()
      .some(({ metadata }) => metadata.namespace === namespace && metadata.name !== name),
    spiffeCertificate: certificate ?? '',
  };
}

/** Brings one control plane in line with its spec, and returns what it waits for. */
export async function reconcileIstio(pass: IstioPass, services: Services): Promise<string[]> {
  const { world } = services;
  const plane = await decide(pass, world);
  const { spec, revision, version } = plane;
  const { resource, client, report } = pass;
  const around = await observe(pass, services, plane);
  const { claims, addresses } = around;
  const components = buildComponents(plane, around);
  const objects = components.flatMap((component) => component.objects);

  reportIgnored(pass, ignoredFields(plane, around, objects));
  reportUsage(pass, world, plane, claims);
  report.status({ GatewayAddress: filled(addresses) });
  const conflict = policyConflict(spec);
  if (conflict && resource.status?.observedGeneration !== resource.metadata.generation)
    report.event('Warning', 'MeshWidePolicyConflict', conflict);

  const holding = new Holding(world.site, client, resource, { revision });
  const upgrading = resource.status?.version !== version.full;
  const crds = services.crds.ensure(client, version);
  const listed = plane.revisioned ? undefined : spec.autoInjectionNamespaces;
  await settle([
    install({ world, holding, plane, claims, upgrading, crds }, components),
    relabel(client, world.namespaces.list(), (metadata) => injectionLabels(metadata, revision, listed)),
  ]);
  if (upgrading && (isServing(world, plane) || !spec.istiod.enabled)) {
    await sweepPlane(holding, objects, revision);
    report.status({ version: version.full });
  }

  const front = frontGateway(plane);
  const borrowed =
    plane.usesCni && claims.cni !== keyOf(plane) ? world.site.cache(kinds.DaemonSet).list() : [];
  return [
    ...only(!(await crds), "Istio's CRDs"),
    ...awaitedWorkloads(holding, [...objects, ...borrowed]),
    ...only(upgrading && plane.usesCni, 'the node agents to follow istiod'),
    ...only(
      front && addresses.length === 0 && serviceTypeOf(front.spec) !== 'NodePort',
      `the address of MeshGateway ${front?.name}`,
    ),
  ];
}
