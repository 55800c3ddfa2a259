import {
  APPLIED_ANNOTATION,
  controllerOf,
  controllerReference,
  timestamp,
  type KubeObject,
  type Metadata,
} from '@quintet/shared-k8s';

// The labels, annotations and owner reference on a layer's objects, and the merge patches that change them.

export const LAYER_LABEL = 'kraan/layer';
export const ORPHANED_LABEL = 'orphaned';
export const HOLD_ANNOTATION = 'kraan/suspended-by-hold';
export const PRUNE_ANNOTATION = 'kraan/prune';
export const UPDATE_VERSION_ANNOTATION = 'kraan.updateVersion';
export const LAST_APPLIED_ANNOTATION = 'kubectl.kubernetes.io/last-applied-configuration';

export interface Patch {
  metadata: object;
  spec?: object;
}

/** The name of the layer that controls an object. The label does not decide this. */
export function layerOf(object: KubeObject): string | undefined {
  const owner = controllerOf(object);
  return owner?.kind === 'AddonsLayer' && owner.apiVersion.startsWith('kraan.io/') ? owner.name : undefined;
}

export const isOrphaned = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.[ORPHANED_LABEL] !== undefined;
export const isHeld = ({ metadata }: KubeObject): boolean =>
  metadata.annotations?.[HOLD_ANNOTATION] === 'true';

/** When the object was labelled, in milliseconds. Undefined with no label, or an unreadable one. */
export function orphanedAt({ metadata }: KubeObject): number | undefined {
  const label = metadata.labels?.[ORPHANED_LABEL] ?? '';
  const readable = /^\d{4}-\d\d-\d\dT\d\d\.\d\d\.\d\d(Z|[-+]\d\d\.\d\d)$/.test(label);
  return (readable && Date.parse(label.replaceAll('.', ':'))) || undefined;
}

type Owners = NonNullable<Metadata['ownerReferences']>;

const otherOwners = ({ metadata }: KubeObject): Owners =>
  (metadata.ownerReferences ?? []).filter((owner) => !owner.controller);

export const orphanPatch = (now: Date): Patch => ({
  metadata: { labels: { [ORPHANED_LABEL]: timestamp(now).replaceAll(':', '.') } },
});

/** Makes `layer` the owner, and ends a grace period. */
export const adoptPatch = (object: KubeObject, layer: KubeObject): Patch => ({
  metadata: {
    labels: { [ORPHANED_LABEL]: null, [LAYER_LABEL]: layer.metadata.name },
    ownerReferences: [...otherOwners(object), controllerReference(layer)],
  },
});

/** Leaves the object running, with no layer. */
export const disownPatch = (object: KubeObject): Patch => ({
  metadata: {
    labels: { [ORPHANED_LABEL]: null, [LAYER_LABEL]: null },
    annotations: { [APPLIED_ANNOTATION]: null },
    ownerReferences: otherOwners(object),
  },
});

export const holdPatch: Patch = {
  metadata: { annotations: { [HOLD_ANNOTATION]: 'true' } },
  spec: { suspend: true },
};
export const resumePatch: Patch = {
  metadata: { annotations: { [HOLD_ANNOTATION]: null } },
  spec: { suspend: null },
};
