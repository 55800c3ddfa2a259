import { APPLIED_ANNOTATION, applyOver, conditionOf, isApplied, isManagedBy } from '@quintet/shared-k8s';
import { helmKindOf, helmRelease, isA, type Manifest } from '../flux/kinds.ts';
import { standingOf } from '../ownership.ts';
import { asChildOf } from '../resources/children.ts';
import { isDefinition, isFoundation } from '../resources/identity.ts';
import { kindDefinedBy } from '../resources/listing.ts';
import { adoptPatch, isHeld, resumePatch } from '../resources/marks.ts';
import { spelledFor } from '../resources/spelling.ts';
import { all, refusal, type Holdings } from './holdings.ts';

const KRAAN_MANAGER = 'kraan-controller';
const KUBECTL_MANAGER = 'kubectl-client-side-apply';
/** Writes the hold marks. Its fields are taken over like a predecessor's, so one apply brings the new spec and the resume. */
export const HOLD_MANAGER = 'quintet-layer-hold';

export interface Change {
  wanted: Manifest;
  live: Manifest | undefined;
}

/** The manifest that each cached object was found to match. */
const matched = new WeakMap<Manifest, Manifest>();

/** Those whose fields leave the object unless the manifest has them. kubectl's only do at a takeover. */
function predecessorsOf(live: Manifest | undefined): string[] {
  return [
    KRAAN_MANAGER,
    HOLD_MANAGER,
    ...(live?.metadata.annotations?.[APPLIED_ANNOTATION] ? [] : [KUBECTL_MANAGER]),
  ];
}

/** The listed objects that differ from their manifest, leaving out those that the layer may not write. */
export function changesOf(holdings: Holdings): Change[] {
  return [...holdings.listing.wanted].flatMap(([id, manifest]) => {
    const live = holdings.get(id);
    const standing = live && standingOf(live, holdings.layer);
    if (standing === 'leaving' || standing === 'conflict') return [];
    if (live && standing === 'ours' && matched.get(live) === manifest) return [];
    const fromKraan = live !== undefined && isManagedBy(live, [KRAAN_MANAGER]);
    const wanted = asChildOf(holdings.layer, spelledFor(manifest, live, fromKraan));
    if (!live || fromKraan || isHeld(live) || !isApplied(wanted, live)) return [{ wanted, live }];
    matched.set(live, manifest);
    return [];
  });
}

/** Whether the server can only judge an object once one of these has been written. */
export function restsOn(foundations: Change[], { wanted }: Change): boolean {
  return foundations.some(({ wanted: base, live }) =>
    isDefinition(base)
      ? kindDefinedBy(base, wanted)
      : !live && base.metadata.name === wanted.metadata.namespace,
  );
}

/** Has the server try a change, and returns the object as it would be. Throws `ApplyFailed`. */
export async function tryOut(holdings: Holdings, { wanted, live }: Change): Promise<Manifest> {
  const { client } = holdings.pass;
  const kind = holdings.kindOf(wanted);
  const inherits =
    live &&
    helmKindOf(live) &&
    (isManagedBy(live, predecessorsOf(live)) || standingOf(live, holdings.layer) !== 'ours');
  if (!inherits) return client.apply(kind, wanted, { dryRun: true }).catch(refusal('ApplyFailed', wanted));
  // Before the handover an apply would keep the fields that the manifest has dropped, so the spec is replaced.
  const { labels, annotations } = live.metadata;
  const suspend = isHeld(live) ? undefined : live.spec?.['suspend'];
  const patch = [
    { op: 'add', path: '/spec', value: { suspend, ...wanted.spec } },
    { op: 'add', path: '/metadata/labels', value: { ...labels, ...wanted.metadata.labels } },
    { op: 'add', path: '/metadata/annotations', value: { ...annotations, ...wanted.metadata.annotations } },
  ];
  return client.patch(kind, live.metadata, patch, { dryRun: true }).catch(refusal('ApplyFailed', wanted));
}

/** Whether the object changed in a way that Flux or the cluster has to act on. */
async function write(holdings: Holdings, { wanted, live }: Change): Promise<boolean> {
  const { layer, pass, shop } = holdings;
  const writer = { client: pass.client, fieldManager: shop.fieldManager, predecessors: predecessorsOf(live) };
  // Taken in a guarded write of its own, since another layer may be after the same object.
  const base =
    live && standingOf(live, layer) === 'take' ? await holdings.patch(live, adoptPatch(live, layer)) : live;
  let object = holdings.keep(
    await applyOver(writer, holdings.kindOf(wanted), wanted, base).catch(refusal('ApplyFailed', wanted)),
  );
  // A restore from backup leaves the hold marks with some other manager.
  if (isHeld(object))
    object = await holdings.patch(object, {
      ...resumePatch,
      spec: { suspend: wanted.spec?.['suspend'] ?? null },
    });
  return !live || object.metadata.generation !== live.metadata.generation;
}

/** The layer's CRDs that are not served yet. */
export const unservedDefinitions = (holdings: Holdings): Manifest[] =>
  holdings
    .listed()
    .filter((object) => isDefinition(object) && conditionOf(object, 'Established')?.status !== 'True');

/**
 * Writes what differs: Namespaces and CRDs, then the rest, releases last. Nothing is written until the
 * server has accepted all that it can judge. Returns whether any spec changed.
 */
export async function applyChanges(holdings: Holdings): Promise<boolean> {
  const changes = changesOf(holdings);
  if (changes.length === 0) return false;
  const foundations = changes.filter(({ wanted }) => isFoundation(wanted));
  const awaited = [...foundations, ...unservedDefinitions(holdings).map((live) => ({ wanted: live, live }))];
  const { now = [], later = [] } = Object.groupBy(changes, (change) =>
    restsOn(awaited, change) ? 'later' : 'now',
  );
  await all(now, (change) => tryOut(holdings, change));
  await holdings.record(changes.map(({ wanted }) => wanted));

  const written = await all(foundations, (change) => write(holdings, change));
  if (unservedDefinitions(holdings).length > 0) return written.includes(true);
  await all(later, (change) => tryOut(holdings, change));
  const rest = changes.filter(({ wanted }) => !isFoundation(wanted));
  const { others = [], releases = [] } = Object.groupBy(rest, ({ wanted }) =>
    isA(wanted, helmRelease) ? 'releases' : 'others',
  );
  for (const group of [others, releases])
    written.push(...(await all(group, (change) => write(holdings, change))));
  return written.includes(true);
}
