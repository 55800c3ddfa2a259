import { Failure, messageOf, type Pod } from '@quintet/shared-k8s';
import type { ClusterPass } from '../api/zookeeper-cluster.ts';
import { nextStep } from '../membership.ts';
import type { Roster } from '../resources/config-map.ts';
import { idOf, memberOf, type Subject } from '../resources/names.ts';
import { carryOut } from '../zookeeper/admin.ts';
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

/** Takes one step of membership in ZooKeeper, and says what Kubernetes may then be told. */
export async function scale(
  pass: ClusterPass,
  subject: Subject,
  observed: Observed,
  roster: Roster,
): Promise<Scaled> {
  const { ensemble, statefulSet, pods, password = '' } = observed;
  const { leader } = ensemble;
  const before = statefulSet?.spec?.replicas;
  const lineOf = (id: number): Roster['members'][number] => memberOf(subject, id);
  const step = nextStep({ ensemble, roster, wanted: subject.spec.replicas, size: before, lineOf });
  const { size, change } = step;
  const blocked = step.blocked && new Failure(step.blocked.reason, step.blocked.message);
  const pod = pods.find(({ metadata }) => idOf(metadata.name) === leader?.id);
  if (!leader || !pod || before === undefined) return { size, roster, changing: false, blocked };

  if (!change && verified.get(pod) === `${size}@${leader.zxid}`) {
    pass.report.status({ metaRootCreated: true });
    return { size, roster, changing: size !== before, blocked };
  }
  const { endpoint, version } = leader;
  try {
    const receipt = await pass.outside(() =>
      carryOut({ endpoint, password, name: subject.metadata.name, size, version, change }),
    );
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
    return { size: before, roster, changing: false, blocked: new Failure('StepFailed', messageOf(error)) };
  }
}
