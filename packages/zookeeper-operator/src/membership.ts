import { allVotersSynced, isServing, syncedVoters, type Ensemble, type Leader } from './ensemble.ts';
import type { Roster } from './resources/config-map.ts';
import { voterIds, type Member } from './zookeeper/members.ts';
import type { MemberChange } from './zookeeper/session.ts';

export interface SelfJoining {
  /** The member list has stood still for so long that no script can be in the middle of changing it. */
  quiet: boolean;
  /** The first claim above the StatefulSet's size whose member has left. Those scripts cannot start on it. */
  stale: { id: number; name: string; going: boolean } | undefined;
}

export interface Situation {
  ensemble: Ensemble;
  roster: Roster;
  /** `spec.replicas`. */
  wanted: number;
  /** The StatefulSet's replicas; undefined before it exists. */
  size: number | undefined;
  /** The line that a voter should have. */
  lineOf: (id: number) => Member;
  /** Set where the image's scripts join their own server. */
  selfJoining?: SelfJoining | undefined;
}

/** At most one change of membership, and the size that the size znode and then the StatefulSet get. */
export interface Step {
  size: number;
  change?: MemberChange;
  blocked?: { reason: string; message: string };
}

function withoutLeader({ roster, wanted, size }: Situation): Step {
  // A listed member always keeps its pod: the quorum may need it.
  const listed = Math.max(...roster.members.map(({ id }) => id));
  const next = Math.max(listed, size === undefined || roster.founding ? wanted : size);
  if (next === wanted) return { size: next };
  const message = `connecting failed: no member leads a quorum, so the ensemble stays at ${next} members instead of ${wanted}`;
  // Pods that are being created have had no chance to answer.
  return size === undefined ? { size: next } : { size: next, blocked: { reason: 'NoQuorum', message } };
}

/** The next member that is wanted, in step with the leader, and not yet a voter. */
function admission(
  { ensemble, wanted, lineOf, selfJoining }: Situation,
  leader: Leader,
  size: number,
): MemberChange | undefined {
  const voters = voterIds(leader.members);
  const joiner = ensemble.servers.find(
    (server) => server.id <= Math.min(wanted, size) && isServing(server) && !voters.includes(server.id),
  );
  if (!joiner) return undefined;
  const isObserver = leader.members.some(({ id }) => id === joiner.id);
  if (selfJoining && (isObserver || !selfJoining.quiet)) return undefined;
  // Promoting an observer in one step fails when the new majority needs it.
  return isObserver ? { leave: joiner.id } : { join: lineOf(joiner.id) };
}

function growth({ wanted, selfJoining }: Situation, size: number): Step {
  const stale = selfJoining?.stale;
  if (!stale || stale.id > wanted) return { size: wanted };
  const message = `claim ${stale.name} is of a removed member, and the image's scripts cannot start on it: delete it, or set spec.launcher to Operator`;
  return {
    size: Math.max(size, stale.id - 1),
    ...(!stale.going && { blocked: { reason: 'StaleVolume', message } }),
  };
}

function removal({ ensemble }: Situation, leader: Leader, id: number, size: number): Step {
  const smaller = Math.min(size, id - 1);
  if (!leader.members.some((member) => member.id === id)) return { size: smaller };
  const remaining = voterIds(leader.members).filter((voter) => voter !== id);
  const synced = syncedVoters(ensemble).filter((voter) => voter !== id);
  if (synced.length > remaining.length / 2) return { size: smaller, change: { leave: id } };
  const message = `removing server ${id} would leave ${synced.length} of ${remaining.length} voters in step, which is no majority`;
  return { size, blocked: { reason: 'QuorumAtRisk', message } };
}

/** The next voter whose client port is not the wanted one, the leader last. */
function portMove({ ensemble, lineOf }: Situation, leader: Leader): MemberChange | undefined {
  if (!allVotersSynced(ensemble)) return undefined;
  const unmoved = leader.members.filter(({ id, clientPort }) => clientPort !== lineOf(id).clientPort);
  const next = unmoved.find(({ id }) => id !== leader.id) ?? unmoved[0];
  return next && { join: { ...next, clientPort: lineOf(next.id).clientPort } };
}

/** The next step towards `wanted` members, from the observed state alone. */
export function nextStep(situation: Situation): Step {
  const { ensemble, wanted, size } = situation;
  const { leader, servers } = ensemble;
  if (!leader || size === undefined) return withoutLeader(situation);
  if (wanted > size) return growth(situation, size);

  const joining = admission(situation, leader, size);
  if (joining) return { size, change: joining };
  const highest = Math.max(size, ...leader.members.map(({ id }) => id));
  if (highest === wanted) return { size, change: portMove(situation, leader) };
  const lastStepUnfinished = highest === size && servers.some(({ id }) => id > size);
  return lastStepUnfinished ? { size } : removal(situation, leader, highest, size);
}
