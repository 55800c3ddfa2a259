import { controllerOf } from '@quintet/shared-k8s';
import { kinds, type Manifest } from '../api/kinds.ts';
import { meshGateway } from '../api/mesh-gateway.ts';
import type { Claims } from '../claims.ts';
import type { Plane } from '../plane.ts';
import { isRolledOut } from '../readiness.ts';
import type { Component } from '../resources/components.ts';
import { declaredGateways } from '../resources/declared-gateways.ts';
import { DEFAULT_VALIDATOR, tagWebhookName } from '../resources/webhooks.ts';
import { settle, type Holding } from './holding.ts';
import { MANAGED, OWNER_ANNOTATION, ownerOf } from './site.ts';
import type { World } from './world.ts';
import { retiring, writeAll } from './writes.ts';

export interface Installation {
  world: World;
  holding: Holding;
  plane: Plane;
  claims: Claims;
  /** istiod has yet to roll out this version, so the other workloads wait. */
  upgrading: boolean;
  /** Resolves to whether Istio's CRDs are established. */
  crds: Promise<boolean>;
}

/** Whether istiod runs as its Deployment now says. */
export function isServing({ site }: World, plane: Plane): boolean {
  return isRolledOut(
    site.cache(kinds.Deployment).get({ namespace: plane.namespace, name: plane.local('istiod') }),
  );
}

/** Makes a `createOnly` gateway if it is missing, and gives up one that the Istio still owns. */
async function createOnce(
  { holding: { client, owner }, world }: Installation,
  gateway: Manifest,
): Promise<void> {
  const live = world.gateways.get(gateway.metadata);
  if (!live) await client.create(meshGateway, gateway);
  if (!live || controllerOf(live)?.uid !== owner.metadata.uid) return;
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

/** The names of the webhooks that can pass from one control plane to another, where one is due to have them. */
function sharedWebhooks({ tags, defaultValidator }: Claims): string[] {
  const holders = [
    [DEFAULT_VALIDATOR, defaultValidator] as const,
    ...[...tags].map(([tag, holder]) => [tagWebhookName(tag), holder] as const),
  ];
  return holders.flatMap(([name, holder]) => (holder ? name : []));
}

async function write(installation: Installation, { name, objects }: Component): Promise<void> {
  const { world, holding, plane, claims, upgrading } = installation;
  const shared = sharedWebhooks(claims);
  const isCreateOnly = ({ kind, metadata }: Manifest): boolean =>
    kind === meshGateway.kind &&
    declaredGateways(plane).some((gateway) => gateway.createOnly && gateway.name === metadata.name);
  // Another installer's default validator stays, and a webhook passes only to an istiod that can answer it.
  const isOthers = (object: Manifest): boolean => {
    const live = shared.includes(object.metadata.name) ? holding.cached(object) : undefined;
    if (!live || holding.owns(live)) return false;
    return ownerOf(live) ? !isServing(world, plane) : object.metadata.name === DEFAULT_VALIDATOR;
  };
  const managed = objects.filter((object) => !isCreateOnly(object) && !isOthers(object));
  await settle([
    writeAll(holding, managed, { held: upgrading && name !== 'istiod' }, shared),
    ...objects.filter(isCreateOnly).map((gateway) => createOnce(installation, gateway)),
  ]);
}

/**
 * Writes each component as soon as those that it needs are written, and deletes what none has any more.
 * A component that fails stops only its dependants.
 */
export async function install(installation: Installation, components: Component[]): Promise<void> {
  const { holding, plane, claims, crds } = installation;
  const done = new Map([['crds', crds]]);
  for (const component of components) {
    const needs = Promise.all(component.needs.flatMap((name) => done.get(name) ?? []));
    done.set(
      component.name,
      needs.then(async (met) => met.every(Boolean) && write(installation, component).then(() => true)),
    );
  }
  const objects = components.flatMap((component) => component.objects);
  // A webhook that another control plane is about to take stays until then, so that no pod misses its sidecar.
  const shared = plane.spec.istiod.enabled ? sharedWebhooks(claims) : [];
  const passing = holding.site.heldBy(holding.owner).filter(({ metadata }) => shared.includes(metadata.name));
  await settle<unknown>([
    ...done.values(),
    holding.prune([...objects, ...passing, ...retiring(holding, objects)]),
  ]);
}
