import { Failure, isTerminating, StaleView } from '@quintet/shared-k8s';
import { APPROVE_ANNOTATION, type LayerPass } from '../api/addons-layer.ts';
import { validateName } from '../api/spec.ts';
import { helmRelease, isA } from '../flux/kinds.ts';
import { healthOf, isSuspended } from '../flux/release.ts';
import { usableArtifact, whyUnusable } from '../flux/source.ts';
import { standingOf } from '../ownership.ts';
import { byName, idOf } from '../resources/identity.ts';
import type { Listing } from '../resources/listing.ts';
import { adoptPatch, holdPatch } from '../resources/marks.ts';
import { judge, type Progress } from '../rollout.ts';
import { onHold, pending, type Verdict } from '../verdict.ts';
import { applyChanges, HOLD_MANAGER, unservedDefinitions } from './apply.ts';
import { isSameSpec, requireStored } from './claims.ts';
import { dependencyGate, ownershipGate, recheckAfterInterval, versionGate, type Snapshot } from './gates.ts';
import { all, Holdings } from './holdings.ts';
import { preview } from './preview.ts';
import { prune, type PruneRules } from './prune.ts';
import { reportListing } from './status.ts';
import type { Workshop } from './workshop.ts';

async function hold(holdings: Holdings): Promise<Verdict> {
  const { client, report, spec } = holdings.pass;
  const running = holdings
    .owned()
    .filter((object) => isA(object, helmRelease) && !isSuspended(object) && !isTerminating(object));
  if (running.length === 0 || spec.dryRun) return onHold;
  await all(running, (release) =>
    holdings.patch(release, holdPatch, client.with({ fieldManager: HOLD_MANAGER })),
  );
  report.event(
    'Normal',
    'Suspended',
    `Suspended ${running.length} HelmRelease(s) while the layer is on hold`,
  );
  return onHold;
}

async function read(pass: LayerPass, shop: Workshop, { artifact }: Snapshot): Promise<Listing> {
  try {
    const listing = await shop.listing(pass, pass.resource.metadata.name, pass.spec, artifact);
    reportListing(pass, listing, artifact.revision);
    return listing;
  } catch (error) {
    if (error instanceof Failure && error.terminal)
      pass.report.status({ lastAttemptedRevision: artifact.revision, skipped: undefined });
    else recheckAfterInterval(pass);
    throw error;
  }
}

async function adopt(holdings: Holdings): Promise<void> {
  const orphans = holdings.listed().filter((object) => standingOf(object, holdings.layer) === 'adopt');
  await holdings.record(orphans);
  await all(orphans, (object) => holdings.patch(object, adoptPatch(object, holdings.layer)));
}

/** Reading can take long, and nothing may be deleted or applied on the word of a spec or artifact since replaced. */
function requireCurrent({ pass, shop, layer, name }: Holdings, { artifact }: Snapshot): undefined {
  const same = isSameSpec(pass.resources.get(name), layer);
  if (!same || usableArtifact(shop.sourceOf(pass, pass.spec).object)?.digest !== artifact.digest)
    throw new StaleView('the layer or its source has changed');
}

function pruneRules(holdings: Holdings, snapshot: Snapshot): PruneRules {
  const { maxPrune } = holdings.pass.spec;
  const { revision } = snapshot.artifact;
  const unlimited =
    maxPrune === undefined || holdings.layer.metadata.annotations?.[APPROVE_ANNOTATION] === revision;
  return {
    limit: unlimited
      ? undefined
      : { most: maxPrune, advice: `to approve, annotate the layer with ${APPROVE_ANNOTATION}=${revision}` },
    lastCheck: () => requireCurrent(holdings, snapshot),
  };
}

function unreadyOf(holdings: Holdings): Progress['unready'] {
  const releases = [...holdings.listing.wanted.values()]
    .filter((object) => isA(object, helmRelease))
    .toSorted(byName);
  return [
    ...unservedDefinitions(holdings).map((object) => ({
      object,
      health: { message: 'it is not established' },
    })),
    ...releases
      .map((object) => ({ object, health: healthOf(holdings.get(idOf(object))) }))
      .filter(({ health }) => !health.ready),
    ...holdings
      .listed()
      .filter((object) => isTerminating(object) && !isA(object, helmRelease))
      .map((object) => ({ object, health: healthOf(object) })),
  ];
}

async function deploy(holdings: Holdings, snapshot: Snapshot): Promise<Verdict> {
  const { pass } = holdings;
  const { version, timeout } = pass.spec;
  // What is taken on the word of an old commit would be pruned on that of the next.
  if (holdings.listed().some((object) => standingOf(object, holdings.layer) === 'take'))
    await requireStored(holdings, snapshot.artifact);
  const wrote = await applyChanges(holdings);
  const {
    status: stored = {},
    metadata: { generation = 0 },
  } = pass.resource;
  const unready = unreadyOf(holdings);
  const { verdict, status, recheckMs } = judge({
    stored,
    generation,
    version,
    timeout,
    artifact: snapshot.artifact,
    wrote,
    unready,
    now: Date.now(),
  });
  pass.report.status({ ...status, inventory: holdings.inventory() });
  if (recheckMs !== undefined) pass.recheckIn(recheckMs);
  return verdict;
}

/** One pass: hold, source, read, adopt, cluster version, prune, dependencies, apply, readiness. A step that must wait ends it. */
export async function reconcile(pass: LayerPass, shop: Workshop): Promise<Verdict> {
  const { spec, resource } = pass;
  validateName(resource.metadata.name);
  if (spec.hold) return hold(new Holdings(pass, shop));

  const { title, object: source } = shop.sourceOf(pass, spec);
  const artifact = usableArtifact(source);
  if (!artifact)
    return pending(source ? 'SourceNotReady' : 'SourceNotFound', `${title} ${whyUnusable(source)}`);
  const snapshot = { title, artifact };
  const holdings = new Holdings(pass, shop, await read(pass, shop, snapshot));
  await holdings.observeOthers();
  requireCurrent(holdings, snapshot);
  if (spec.dryRun) return preview(holdings);

  await adopt(holdings);
  return (
    (await versionGate(holdings)) ??
    (await prune(holdings, pruneRules(holdings, snapshot))) ??
    dependencyGate(holdings, snapshot) ??
    ownershipGate(holdings, snapshot) ??
    deploy(holdings, snapshot)
  );
}
