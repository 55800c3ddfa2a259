import { randomBytes } from 'node:crypto';
import { kinds, unless, type StatefulSet } from '@quintet/shared-k8s';
import type { ClusterPass } from '../api/zookeeper-cluster.ts';
import { claimPatch, surplusClaims } from '../claims.ts';
import { serviceAccount, surroundings } from '../resources/children.ts';
import type { Subject } from '../resources/names.ts';
import { secret, superDigest } from '../resources/secret.ts';
import { OWNER_VERSION, statefulSet } from '../resources/stateful-set.ts';
import { deletesClaims } from './finalizer.ts';
import type { Observed } from './observe.ts';
import type { Scaled } from './scale.ts';
import { ensureServiceAccount } from './service-account.ts';
import { isAhead } from './spec-writes.ts';

/** Makes the children match, and returns the StatefulSet as it now is. */
export async function writeChildren(
  pass: ClusterPass,
  subject: Subject,
  observed: Observed,
  { size, roster }: Scaled,
): Promise<StatefulSet> {
  const { children, resource } = pass;
  const { statefulSet: live, password = randomBytes(32).toString('base64url') } = observed;
  const build = (ownerVersion: string | undefined): StatefulSet =>
    statefulSet(subject, { replicas: size, digest: superDigest(password), ownerVersion, live });
  const others = [...surroundings(subject, roster), secret(subject, password)];
  const unchanged = build(live?.metadata.labels?.[OWNER_VERSION]);
  const settled = live && !isAhead(live, pass) && children.matches(unchanged);
  const wanted = settled ? unchanged : build(resource.metadata.resourceVersion);

  // A spec that the API server refuses must not reach running pods through the ConfigMap.
  if (live && !settled && !others.every((child) => children.matches(child))) await children.check(wanted);
  // Pods come last, so that none starts from a ConfigMap older than its template, or one that is not ours.
  await Promise.all([children.applyAll(others), ensureServiceAccount(pass, serviceAccount(subject))]);
  return (await children.apply(wanted)).object;
}

/** Keeps the claims' metadata current, and under `Delete` removes those of departed members. */
export async function tendClaims(
  pass: ClusterPass,
  subject: Subject,
  observed: Observed,
  { size, roster }: Scaled,
): Promise<void> {
  const { claims, ensemble, statefulSet: live } = observed;
  const kind = kinds.PersistentVolumeClaim;
  const highest = Math.max(size, live?.spec?.replicas ?? 0);
  const surplus = deletesClaims(pass) ? surplusClaims(claims, subject, highest, ensemble) : [];
  await Promise.all(
    claims.map(async (claim) => {
      if (surplus.includes(claim)) return pass.client.delete(kind, claim);
      const patch = claimPatch(claim, subject, !roster.founding);
      if (patch) await unless([404], pass.client.patch(kind, claim.metadata, patch));
    }),
  );
}
