import { Failure, kinds, messageOf, type Pod } from '@quintet/shared-k8s';
import type { ClusterPass } from '../api/zookeeper-cluster.ts';
import { firstStaleClaim } from '../claims.ts';
import { nextStep, type SelfJoining, type Step } from '../membership.ts';
import { reconfigs } from '../metrics.ts';
import type { Roster } from '../resources/config-map.ts';
import { idOf, memberOf, type Subject } from '../resources/names.ts';
import { carryOut } from '../zookeeper/admin.ts';
import { fence } from './fence.ts';
import { deletesClaims } from './finalizer.ts';
import type { Observed } from './observe.ts';

export interface Scaled {
  /** The replicas that the StatefulSet may now have. */
  size: number;
  roster: Roster;
  /** Membership is in flux, so what was observed may be out of date. */
  changing: boolean;
  blocked?: Failure | undefined;
}

/**
 * Opening a session is itself a transaction. Where the leader has seen none since the size znode was
 * last checked, it is not checked again, and an idle ensemble stays untouched.
 */
const verified = new WeakMap<Pod, string>();

/** The image's readiness script takes a joiner off the list before it puts it back as a voter. */
const SCRIPT_GRACE_MS = 60_000;

function selfJoining(pass: ClusterPass, { ensemble, claims }: Observed, size: number): SelfJoining {
  const { metadata, status } = pass.resource;
  const unchanged = status?.configVersion === ensemble.leader?.version.toString(16);
  const claim = firstStaleClaim(claims, size, ensemble)?.metadata;
  const going =
    Boolean(claim?.deletionTimestamp) || (deletesClaims(pass) && claim?.labels?.['uid'] === metadata.uid);
  return {
    quiet: unchanged && Date.now() - Date.parse(status?.configObservedAt ?? '') > SCRIPT_GRACE_MS,
    stale: claim && { id: idOf(claim.name), name: claim.name, going },
  };
}

/** Fences the claims that the step puts back to use, and the StatefulSet that is to hold a new voter's pod. */
async function fenceStep(
  pass: ClusterPass,
  { statefulSet, claims }: Observed,
  { size, change }: Step,
): Promise<void> {
  if (!statefulSet) return;
  const before = statefulSet.spec?.replicas ?? size;
  const reused = claims.filter(({ metadata }) => idOf(metadata.name) > before && idOf(metadata.name) <= size);
  await Promise.all(reused.map((claim) => fence(pass, kinds.PersistentVolumeClaim, claim)));
  if (change && 'join' in change) await fence(pass, kinds.StatefulSet, statefulSet);
}

/** Takes one step of membership in ZooKeeper, and says what Kubernetes may then be told. */
export async function scale(
  pass: ClusterPass,
  subject: Subject,
  observed: Observed,
  roster: Roster,
): Promise<Scaled> {
  const { ensemble, statefulSet, pods, password } = observed;
  const { leader } = ensemble;
  const before = statefulSet?.spec?.replicas;
  if (subject.stage.recovery?.from && before !== undefined) return { size: before, roster, changing: false };
  const lineOf = (id: number): Roster['members'][number] => memberOf(subject, id);
  const step = nextStep({
    ensemble,
    roster,
    wanted: subject.spec.replicas,
    size: before,
    lineOf,
    selfJoining: subject.stage.launcher === 'Image' ? selfJoining(pass, observed, before ?? 0) : undefined,
  });
  await fenceStep(pass, observed, step);
  const { size, change } = step;
  const blocked = step.blocked && new Failure(step.blocked.reason, step.blocked.message);
  const pod = pods.find(({ metadata }) => idOf(metadata.name) === leader?.id);
  if (!leader || !pod || before === undefined) return { size, roster, changing: false, blocked };

  if (!change && verified.get(pod) === `${size}@${leader.zxid}`) {
    pass.report.status({ metaRootCreated: true });
    return { size, roster, changing: size !== before, blocked };
  }
  const { endpoint, version } = leader;
  const sasl = ensemble.servers.some(({ id, security }) => id === leader.id && security.users);
  const count = (result: string): void => change && reconfigs.inc({ result });
  try {
    const receipt = await pass.outside(() =>
      carryOut({ endpoint, password, sasl, name: subject.metadata.name, size, version, change }),
    );
    count(receipt ? 'success' : 'unknown');
    if (!receipt) return { size: before, roster, changing: true };
    verified.set(pod, `${size}@${receipt.zxid}`);
    pass.report.status({ metaRootCreated: true });
    if (change) pass.log.info({ change, version: receipt.list.version.toString(16) }, 'changed membership');
    return {
      size,
      roster: { ...roster, members: receipt.list.members },
      changing: Boolean(change) || size !== before,
      blocked,
    };
  } catch (error) {
    count('error');
    return { size: before, roster, changing: false, blocked: new Failure('StepFailed', messageOf(error)) };
  }
}
