import { isTerminating } from '@quintet/shared-k8s';
import { chainOf } from './dependencies.ts';
import { helmRelease, isA, type Manifest } from './flux/kinds.ts';
import { prerequisitesOf } from './flux/release.ts';
import { idOf, isFoundation } from './resources/identity.ts';
import { orphanedAt } from './resources/marks.ts';

/** The label drops up to this much of the time that it was written at. */
const LABEL_PRECISION_MS = 1000;

/** When the last of these labelled objects has been open to adoption for `interval`. */
export function graceEnd(objects: Manifest[], interval: number): number {
  if (interval === 0) return 0;
  const stamps = objects.map((object) => (isTerminating(object) ? 0 : (orphanedAt(object) ?? 0)));
  return stamps.reduce((a, b) => Math.max(a, b), 0) + LABEL_PRECISION_MS + interval;
}

/** When a deleted object should be gone. Never, for one that is not deleted. */
export function deadlineOf({ metadata }: Manifest, timeout: number): number {
  return metadata.deletionTimestamp
    ? Date.parse(metadata.deletionTimestamp) + LABEL_PRECISION_MS + timeout
    : Infinity;
}

/**
 * Which of the objects to delete now: releases, each after those that depend on it; then other objects,
 * whose finalizers may need a namespace or a CRD; then those.
 */
export function nextWave(objects: Manifest[]): Manifest[] {
  const releases = new Map(
    objects.filter((object) => isA(object, helmRelease)).map((each) => [idOf(each), each]),
  );
  const prerequisites = new Map([...releases].map(([id, release]) => [id, prerequisitesOf(release)]));
  const edges = (id: string): string[] => prerequisites.get(id) ?? [];
  // Releases in a cycle would wait for each other for ever.
  const needed = new Set(
    [...releases.keys()].flatMap((id) => edges(id).filter((other) => !chainOf(other, id, edges))),
  );
  const groups = [
    [...releases].flatMap(([id, release]) => (needed.has(id) ? [] : [release])),
    objects.filter((object) => !isFoundation(object)),
    objects,
  ];
  return (groups.find((group) => group.length > 0) ?? []).filter((object) => !isTerminating(object));
}
