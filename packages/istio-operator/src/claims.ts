import { byAge, Failure, InvalidSpec, isRecord, keyOf, type KubeObject } from '@quintet/shared-k8s';
import type { Istio } from './api/istio.ts';
import type { Plane } from './plane.ts';

const globalField = ({ spec }: Istio): unknown => (isRecord(spec) ? spec['global'] : undefined);

/** Whether a control plane is revisioned. At most one in a cluster is not, and a stored decision stands. */
export function isRevisioned(self: Istio, all: Istio[]): boolean {
  const wish = globalField(self);
  const decided = self.status?.revisioned;
  if (decided !== undefined) {
    if (wish !== decided) return decided;
    const state = decided ? 'revisioned' : 'global';
    throw new InvalidSpec([
      `spec.global: this control plane was installed as ${state}, which cannot change; make a new Istio`,
    ]);
  }
  if (wish === false) return true;
  const others = all.filter(({ metadata }) => metadata.uid !== self.metadata.uid);
  const holder =
    others.find(({ status }) => status?.revisioned === false) ??
    [self, ...others].toSorted(byAge).find((each) => globalField(each) !== false && !each.status?.revisioned);
  if (!holder || holder === self) return false;
  if (wish === undefined) return true;
  throw new Failure(
    'GlobalPlaneExists',
    `spec.global: Istio ${keyOf(holder.metadata)} is the global control plane`,
    { terminal: true },
  );
}

/** A control plane as the others see it. `plane` is undefined while its spec is refused. */
export interface Rival {
  key: string;
  plane: Plane | undefined;
}

/** What exists once in a cluster, and the key of the Istio that has each. */
export interface Claims {
  /** The CNI DaemonSet, whose files on the node are shared. */
  cni: string | undefined;
  ztunnel: string | undefined;
  defaultValidator: string | undefined;
  /** Injects `istio-injection=enabled` namespaces, and pods that opt in with no revision. */
  defaultInjector: string | undefined;
  /** Injects namespaces that have no label. */
  catchAll: string | undefined;
  tags: Map<string, string | undefined>;
}

/** The keys of the Istios whose objects are in the cluster now. */
export interface Incumbents {
  cni?: string | undefined;
  ztunnel?: string | undefined;
  tag(name: string): string | undefined;
}

/** Shares out the single things among `rivals`, oldest first. An incumbent keeps its own until it gives it up. */
export function settleClaims(rivals: Rival[], incumbents: Incumbents): Claims {
  const holder = (wants: (plane: Plane) => boolean, incumbent?: string): string | undefined =>
    (
      rivals.find(({ key, plane }) => key === incumbent && (!plane || wants(plane))) ??
      rivals.find(({ plane }) => plane && wants(plane))
    )?.key;
  const serves = (plane: Plane): boolean => plane.spec.istiod.enabled;
  const names = new Set(rivals.flatMap(({ plane }) => plane?.spec.tags ?? []));
  const tags = new Map(
    [...names].map((tag) => [
      tag,
      holder((plane) => serves(plane) && plane.spec.tags.includes(tag), incumbents.tag(tag)),
    ]),
  );
  const global = holder((plane) => serves(plane) && !plane.revisioned);
  const ztunnel = holder(({ spec }) => spec.ambient.enabled, incumbents.ztunnel);
  return {
    ztunnel,
    // ztunnel needs the CNI plugin in ambient mode.
    cni: ztunnel ?? holder(({ usesCni }) => usesCni, incumbents.cni),
    defaultValidator: global ?? holder(serves),
    defaultInjector: global ?? tags.get('default'),
    catchAll: holder((plane) => serves(plane) && plane.spec.sidecarInjector.enableNamespacesByDefault),
    tags,
  };
}

/** The Istio that a MeshGateway or RemoteIstio belongs to: the one it names, or else the oldest. */
export function findPlane(
  { metadata, spec }: KubeObject & { spec?: unknown },
  all: Istio[],
): Istio | undefined {
  const reference = isRecord(spec) && isRecord(spec['istioControlPlane']) ? spec['istioControlPlane'] : {};
  if (!reference['name']) return all.toSorted(byAge)[0];
  const namespace = reference['namespace'] || metadata.namespace;
  return all.find(
    (each) => each.metadata.name === reference['name'] && each.metadata.namespace === namespace,
  );
}
