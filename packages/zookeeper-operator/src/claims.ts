import type { KubeObject } from '@quintet/shared-k8s';
import type { Ensemble } from './ensemble.ts';
import { idOf, labelsOf, type Subject } from './resources/names.ts';
import { DATA_ANNOTATION } from './resources/stateful-set.ts';

const isLive = ({ metadata }: KubeObject): boolean => !metadata.deletionTimestamp;

/** The ids of the members whose claims may hold data. */
export function usedClaimIds(claims: KubeObject[]): number[] {
  return claims
    .filter((claim) => isLive(claim) && claim.metadata.annotations?.[DATA_ANNOTATION] !== 'blank')
    .map(({ metadata }) => idOf(metadata.name))
    .sort((a, b) => a - b);
}

/** This resource's claims that no spec, pod or member list has a use for. None while no leader can vouch for that. */
export function surplusClaims(
  claims: KubeObject[],
  { metadata, spec, stage }: Subject,
  size: number,
  ensemble: Ensemble,
): KubeObject[] {
  const { leader, servers } = ensemble;
  if (!leader || spec.replicas < 1 || size < 1) return [];
  const inUse = new Set([...servers, ...leader.members].map(({ id }) => id));
  // The image's scripts cannot start on the disk of a removed member, however much the spec wants one.
  const highest = stage.launcher === 'Image' ? size : Math.max(spec.replicas, size);
  return claims.filter((claim) => {
    const id = idOf(claim.metadata.name);
    const ours = claim.metadata.labels?.['uid'] === metadata.uid;
    return ours && isLive(claim) && id > highest && !inUse.has(id);
  });
}

/** The lowest claim above the StatefulSet's size whose member is no longer listed. */
export function firstStaleClaim(
  claims: KubeObject[],
  size: number,
  { leader }: Ensemble,
): KubeObject | undefined {
  const id = ({ metadata }: KubeObject): number => idOf(metadata.name);
  return claims
    .filter((claim) => id(claim) > size && !leader?.members.some((member) => member.id === id(claim)))
    .sort((a, b) => id(a) - id(b))[0];
}

function missing(wanted: Record<string, string>, live: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(wanted).filter(([key, value]) => live[key] !== value));
}

/** The metadata that a claim lacks, since the StatefulSet's claim template cannot change. */
export function claimPatch(claim: KubeObject, subject: Subject, formed: boolean): object | undefined {
  const { app: _app, uid: _uid, ...wantedLabels } = labelsOf(subject);
  const wantedAnnotations = {
    ...subject.spec.persistence?.annotations,
    ...(formed && claim.metadata.annotations?.[DATA_ANNOTATION] && { [DATA_ANNOTATION]: 'used' }),
  };
  const labels = missing(wantedLabels, claim.metadata.labels);
  const annotations = missing(wantedAnnotations, claim.metadata.annotations);
  if (!isLive(claim) || Object.keys({ ...labels, ...annotations }).length === 0) return undefined;
  return { metadata: { uid: claim.metadata.uid, labels, annotations } };
}
