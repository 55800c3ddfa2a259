import { isTerminating } from '@quintet/shared-k8s';
import { timing } from '../api/spec.ts';
import { helmRelease, isA, type Manifest } from '../flux/kinds.ts';
import { isSuspended, needsOf } from '../flux/release.ts';
import { deadlineOf, graceEnd, nextWave } from '../pruning.ts';
import { idOf, titleOf } from '../resources/identity.ts';
import {
  disownPatch,
  isHeld,
  isOrphaned,
  ORPHANED_LABEL,
  orphanedAt,
  orphanPatch,
  PRUNE_ANNOTATION,
  resumePatch,
} from '../resources/marks.ts';
import { failed, pruning, some, type Verdict } from '../verdict.ts';
import { claimantsOf } from './claims.ts';
import { all, refusal, type Holdings } from './holdings.ts';

export interface PruneRules {
  /** The most objects that may go, and what to say of more. */
  limit?: { most: number; advice: string } | undefined;
  /** Asked just before deleting. It may give a reason to wait, or throw if the pass is out of date. */
  lastCheck(): Verdict | undefined;
}

/** Whether a removed object stays in the cluster: by request, or because only `manage` has changed. */
function isSpared({ listing }: Holdings, object: Manifest): boolean {
  const stillThere = [object, { ...object, metadata: { name: object.metadata.name } }].some((each) =>
    listing.skipped.has(idOf(each)),
  );
  return stillThere || object.metadata.annotations?.[PRUNE_ANNOTATION] === 'disabled';
}

/** The removed objects that are to be deleted, since nothing needs them. */
export function doomedOf(holdings: Holdings): Manifest[] {
  const removed = holdings.removed();
  const needs = new Set([...holdings.listing.wanted.values()].flatMap(needsOf));
  const stays = (object: Manifest): boolean =>
    !isTerminating(object) && (isSpared(holdings, object) || holdings.isNeeded(object, needs));
  // What stays keeps its namespace.
  for (const id of removed.filter(stays).flatMap(needsOf)) needs.add(id);
  return removed.filter((object) => !stays(object));
}

const resumed = (holdings: Holdings, object: Manifest): Promise<Manifest> | Manifest =>
  isHeld(object) ? holdings.patch(object, resumePatch) : object;

/** Leaves objects running with no owner. */
export async function disown(holdings: Holdings, objects: Manifest[]): Promise<void> {
  if (objects.length === 0) return;
  await all(objects, async (object) => holdings.patch(await resumed(holdings, object), disownPatch(object)));
  holdings.pass.report.event(
    'Normal',
    'Released',
    `left in the cluster with no owner: ${some(objects.map(titleOf))}`,
  );
}

async function orphan(holdings: Holdings, objects: Manifest[]): Promise<void> {
  const patch = orphanPatch(new Date());
  const unstamped = objects.filter((object) => !isTerminating(object) && orphanedAt(object) === undefined);
  await all(unstamped, async (object) => {
    await holdings.patch(object, patch);
    if (isOrphaned(object))
      holdings.pass.report.event(
        'Warning',
        'Restamped',
        `${titleOf(object)}: the label ${ORPHANED_LABEL} held no readable time, so its grace period starts again`,
      );
  });
}

async function remove(holdings: Holdings, doomed: Manifest): Promise<void> {
  const { client, report } = holdings.pass;
  // helm-controller uninstalls nothing for a suspended release.
  const object = await resumed(holdings, doomed);
  await client
    .delete(holdings.kindOf(object), object, { unchanged: true })
    .catch(refusal('PruneFailed', object));
  if (isA(object, helmRelease) && isSuspended(object))
    report.event(
      'Warning',
      'WorkloadsRemain',
      `${titleOf(object)} was deleted while suspended, so its workloads remain`,
    );
}

async function overLimit(holdings: Holdings, { limit }: PruneRules): Promise<Verdict | undefined> {
  const doomed = doomedOf(holdings).filter((object) => !isTerminating(object));
  if (!limit || doomed.length <= limit.most) return undefined;
  const claimants = await claimantsOf(holdings, doomed);
  const going = doomed.filter((object) => !claimants.has(object));
  if (going.length <= limit.most) return undefined;
  await orphan(holdings, [...claimants.keys()]);
  return failed(
    'PruneBlocked',
    `${going.length} objects would be removed, more than maxPrune (${some(going.map(titleOf))}); ${limit.advice}`,
  );
}

async function removeDue(holdings: Holdings, doomed: Manifest[], rules: PruneRules): Promise<Verdict> {
  const claimants = doomed.every(isTerminating)
    ? new Map<Manifest, string>()
    : await claimantsOf(
        holdings,
        doomed.filter((object) => !isTerminating(object)),
      );
  const going = doomed.filter((object) => !claimants.has(object));
  const objection = rules.lastCheck();
  if (objection) return objection;
  await all(nextWave(going), (object) => remove(holdings, object));
  const claims = [...claimants].map(([object, layer]) => `${titleOf(object)} by layer ${layer}`);
  return claims.length > 0
    ? pruning('AwaitingAdoption', `waiting for the adoption of ${some(claims)}`)
    : pruning('Uninstalling', `deleting ${some(going.map(titleOf))}`);
}

/** Takes the removed objects one step towards deletion. Undefined once the layer need not wait for any. */
export async function prune(holdings: Holdings, rules: PruneRules): Promise<Verdict | undefined> {
  const { pass } = holdings;
  if (holdings.removed().length === 0) return undefined;
  await disown(
    holdings,
    holdings.removed().filter((object) => !isTerminating(object) && isSpared(holdings, object)),
  );
  const blocked = await overLimit(holdings, rules);
  if (blocked) return blocked;
  await orphan(holdings, holdings.removed());
  const doomed = doomedOf(holdings);
  if (doomed.length === 0) return undefined;

  const { interval, timeout } = timing.parse(pass.resource.spec);
  const now = Date.now();
  const graceLeft = graceEnd(doomed, interval) - now;
  if (graceLeft > 0) pass.recheckIn(graceLeft);
  const verdict =
    graceLeft > 0
      ? pruning('GracePeriod', `open to adoption: ${some(doomed.map(titleOf))}`)
      : await removeDue(holdings, doomed, rules);

  const stuck = doomed.filter((object) => deadlineOf(object, timeout) <= now);
  if (stuck.length > 0)
    return failed(
      'PruneTimeout',
      `deleted, but still present after the timeout: ${some(stuck.map(titleOf))}`,
    );
  for (const object of doomed.filter(isTerminating)) pass.recheckIn(deadlineOf(object, timeout) - now);
  return verdict;
}
