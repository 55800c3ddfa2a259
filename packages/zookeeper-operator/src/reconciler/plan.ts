import { randomBytes } from 'node:crypto';
import { InvalidSpec } from '@quintet/shared-k8s';
import { portFaults } from '../api/ports.ts';
import { isEphemeral } from '../api/spec.ts';
import type { Stage } from '../api/stage.ts';
import type { ClusterPass } from '../api/zookeeper-cluster.ts';
import { usedClaimIds } from '../claims.ts';
import { holdFixedFields } from '../fixed-fields.ts';
import { decideRoster, type Evidence } from '../founding.ts';
import { isSettled } from '../health.ts';
import type { Roster } from '../resources/config-map.ts';
import { idOf, idsUpTo, type Subject } from '../resources/names.ts';
import { isInherited, updateRevision } from '../resources/stateful-set.ts';
import { nextStage } from '../stages.ts';
import type { Observed } from './observe.ts';
import { considerRecovery } from './recover.ts';
import { readSupplied, type Supplied } from './supplied.ts';
import { adoptedStage } from './takeover.ts';
import type { UserSecrets } from './user-secrets.ts';

/** What a pass has decided before it changes anything. */
export interface Plan extends Supplied {
  subject: Subject;
  /** The faults of the fields that are held at their values in use. */
  held: string[];
  roster: Roster;
  /** Of the super user; a new one where there is none. */
  password: string;
  /** Nothing was under way when the pass began. */
  settled: boolean;
}

function evidenceOf({ resource }: ClusterPass, { spec }: Subject, observed: Observed): Evidence {
  const { ensemble, recorded, claims, statefulSet } = observed;
  const size = statefulSet?.spec?.replicas;
  const { voters, metaRootCreated } = resource.status ?? {};
  // The Go operator records no voters, and may have left claims of members that are long gone.
  const inherited = statefulSet && isInherited(statefulSet);
  return {
    ensemble,
    recorded,
    knownVoters: voters?.map(idOf) ?? (metaRootCreated ? idsUpTo(size ?? 0) : []),
    usedClaims: isEphemeral(spec) || inherited ? [] : usedClaimIds(claims),
    size,
  };
}

async function recordRefounding(pass: ClusterPass): Promise<void> {
  // Stored first, because known voters would end the founding again at the next pass.
  await pass.saveStatus({ voters: undefined, configVersion: undefined, metaRootCreated: false });
  pass.report.event(
    'Warning',
    'Refounded',
    'every pod was lost, and its ephemeral data with it; the ensemble starts empty',
  );
}

export async function plan(
  pass: ClusterPass,
  observed: Observed,
  stage: Stage,
  secrets: UserSecrets,
): Promise<Plan> {
  const {
    statefulSet: live,
    recorded,
    ensemble,
    password = randomBytes(32).toString('base64url'),
  } = observed;
  const inUse = ensemble.leader ? { founding: false, members: ensemble.leader.members } : recorded;
  const { spec, held } = holdFixedFields(pass.spec, live, inUse, stage.launcher);
  const collisions = portFaults(spec.ports).map((fault) => `spec.ports: ${fault}`);
  if (collisions.length > 0) throw new InvalidSpec([...held, ...collisions]);

  const subject = { metadata: pass.resource.metadata, spec, stage };
  const supplied = await readSupplied(secrets, subject, observed, password);
  if (live && isInherited(live) && stage.launcher === 'Image')
    subject.stage = await adoptedStage(pass, subject, live);
  const evidence = evidenceOf(pass, subject, observed);
  const settled = isSettled(ensemble, live?.spec?.replicas, live && updateRevision(live));
  subject.stage = nextStage(subject, {
    ...supplied,
    bundles: supplied.files.bundles,
    ensemble,
    settled,
    now: new Date(),
    founding: decideRoster(subject, evidence).founding,
    isNew: !observed.stage,
  });
  subject.stage = considerRecovery(pass, subject, ensemble);
  const roster = decideRoster(subject, evidence);
  if (roster.refounded) await recordRefounding(pass);
  return { ...supplied, subject, held, roster, password, settled };
}
