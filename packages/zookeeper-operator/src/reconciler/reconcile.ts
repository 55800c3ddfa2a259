import { conditionOf, Failure, InvalidSpec } from '@quintet/shared-k8s';
import { portFaults, portOf } from '../api/ports.ts';
import { isEphemeral } from '../api/spec.ts';
import { validate } from '../api/validation.ts';
import type { ClusterPass } from '../api/zookeeper-cluster.ts';
import { usedClaimIds } from '../claims.ts';
import { holdFixedFields } from '../fixed-fields.ts';
import { decideRoster } from '../founding.ts';
import { readiness } from '../health.ts';
import type { Roster } from '../resources/config-map.ts';
import { idOf, type Subject } from '../resources/names.ts';
import { observe, type Observed } from './observe.ts';
import { reportUpgrade, roll } from './roll.ts';
import { scale } from './scale.ts';
import { completeSpec, requireCurrent } from './spec-writes.ts';
import { reportAdvice, reportBaseline, reportEndpoints, reportMembers, stateTimed } from './status.ts';
import { tendClaims, writeChildren } from './writes.ts';

export interface Settings {
  defaultImage: string;
  upgradeDeadline: number;
}

// ZooKeeper's own state raises no Kubernetes event.
const SETTLED_CHECK_MS = 30_000;
const UNSETTLED_CHECK_MS = 2000;
const NEXT_STEP_MS = 100;

/** The failures that the `Error` condition reports, since they need a person. */
const ERROR_REASONS = ['InvalidSpec', 'ImmutableField', 'NameConflict', 'UnsupportedLauncher'];

/** A faulty spec is reported after the members, so that their status stays current. */
function wantedClientPort(pass: ClusterPass): number | undefined {
  try {
    validate(pass.resource.metadata.name, pass.spec);
    return portOf(pass.spec, 'client');
  } catch {
    return undefined;
  }
}

/** The spec to act on, and the faults of the fields that it holds at their values in use. */
function subjectOf(
  pass: ClusterPass,
  { statefulSet, recorded, ensemble }: Observed,
): Subject & { held: string[] } {
  const inUse = ensemble.leader ? { founding: false, members: ensemble.leader.members } : recorded;
  const { spec, held } = holdFixedFields(pass.spec, statefulSet, inUse);
  const collisions = portFaults(spec.ports).map((fault) => `spec.ports: ${fault}`);
  if (collisions.length > 0) throw new InvalidSpec([...held, ...collisions]);
  return { metadata: pass.resource.metadata, spec, held };
}

async function rosterOf(pass: ClusterPass, subject: Subject, observed: Observed): Promise<Roster> {
  const { resource, report } = pass;
  const { ensemble, recorded, claims, statefulSet } = observed;
  const roster = decideRoster(subject, {
    ensemble,
    recorded,
    knownVoters: resource.status?.voters?.map(idOf) ?? [],
    usedClaims: isEphemeral(subject.spec) ? [] : usedClaimIds(claims),
    size: statefulSet?.spec?.replicas,
  });
  if (roster.refounded) {
    // Stored first, because known voters would end the founding again at the next pass.
    await pass.saveStatus({ voters: undefined, configVersion: undefined, metaRootCreated: false });
    report.event(
      'Warning',
      'Refounded',
      'every pod was lost, and its ephemeral data with it; the ensemble starts empty',
    );
  }
  return roster;
}

function reportUpgradeFailure(pass: ClusterPass): void {
  const failure = { reason: 'UpgradeFailed', message: 'progress deadline exceeded' };
  if (conditionOf(pass.resource, 'Error')?.reason !== failure.reason)
    pass.report.event('Warning', failure.reason, failure.message);
  stateTimed(pass, { type: 'Error', status: true, ...failure });
  pass.report.condition({ type: 'Ready', status: false, ...failure });
}

async function converge(pass: ClusterPass, settings: Settings): Promise<void> {
  const { report } = pass;
  const observed = await observe(pass, wantedClientPort(pass));
  const { ensemble } = observed;
  await requireCurrent(pass, observed.statefulSet);
  reportMembers(pass, observed);
  validate(pass.resource.metadata.name, pass.spec);
  await completeSpec(pass, observed.statefulSet, settings.defaultImage);
  reportAdvice(pass);

  const subject = subjectOf(pass, observed);
  const { spec, held } = subject;
  const scaled = await scale(pass, subject, observed, await rosterOf(pass, subject, observed));
  const { blocked, roster } = scaled;
  report.condition({
    type: 'ScaleBlocked',
    status: Boolean(blocked),
    reason: blocked?.reason,
    message: blocked?.message,
  });
  const statefulSet = await writeChildren(pass, subject, observed, scaled);
  const storageType = isEphemeral(spec) ? 'ephemeral' : 'persistence';
  report.status({ launcher: 'Operator', storageType, clusterDomain: spec.kubernetesClusterDomain });
  reportEndpoints(pass);
  await tendClaims(pass, subject, observed, scaled);
  const rollout = await roll(pass, statefulSet, observed, scaled);
  const upgrade = reportUpgrade(pass, statefulSet, observed, settings.upgradeDeadline);

  const ready = readiness({ ensemble, roster, wanted: spec.replicas, rollout });
  if (scaled.changing) pass.recheckIn(NEXT_STEP_MS);
  else if (!ready.status && observed.pods.some(({ status }) => status?.podIP))
    pass.recheckIn(UNSETTLED_CHECK_MS);
  if (held.length > 0) throw new Failure('ImmutableField', held.join('; '), { terminal: !blocked });
  report.condition(ready);
  if (upgrade.failed) reportUpgradeFailure(pass);
  else stateTimed(pass, { type: 'Error', status: false });
  if (blocked) throw new Failure('ScaleBlocked', blocked.message);
}

/** One pass over an ensemble: observe, take at most one step of membership, write the children, restart at most one pod. */
export async function reconcile(pass: ClusterPass, settings: Settings): Promise<void> {
  pass.recheckIn(SETTLED_CHECK_MS);
  reportBaseline(pass);
  try {
    await converge(pass, settings);
  } catch (error) {
    if (error instanceof Failure && ERROR_REASONS.includes(error.reason)) {
      stateTimed(pass, { type: 'Error', status: true, reason: error.reason, message: error.message });
    }
    throw error;
  }
}
