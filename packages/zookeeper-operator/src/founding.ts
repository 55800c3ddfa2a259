import type { Ensemble } from './ensemble.ts';
import type { Roster } from './resources/config-map.ts';
import { idsUpTo, memberOf, type Subject } from './resources/names.ts';
import { isEphemeral } from './api/spec.ts';

export interface Evidence {
  ensemble: Ensemble;
  /** From the ConfigMap. */
  recorded: Roster | undefined;
  /** From the status, which outlives a deleted ConfigMap. */
  knownVoters: number[];
  /** Members whose claims may hold data, as those of an earlier resource of this name do. */
  usedClaims: number[];
  /** The StatefulSet's replicas; undefined before it exists. */
  size: number | undefined;
}

/** Each pod's start script is waiting on an empty disk, so there is provably no data left to lose. */
function everyDiskIsEmpty({ ensemble: { servers }, size }: Evidence): boolean {
  const empty = servers.filter(
    ({ hasRun, terminating, mode }) => !hasRun && !terminating && mode === 'closed',
  );
  return empty.length === size && servers.length === size;
}

/** The member list to record, and whether empty disks may found the ensemble. */
export function decideRoster(subject: Subject, evidence: Evidence): Roster & { refounded?: true } {
  const { ensemble, recorded, knownVoters, usedClaims, size = subject.spec.replicas } = evidence;
  const members = (ids: number[]): Roster['members'] => ids.map((id) => memberOf(subject, id));
  const { launcher, recovery } = subject.stage;
  if (recovery?.from) return { founding: false, members: members([recovery.from]) };
  if (ensemble.leader) return { founding: false, members: ensemble.leader.members };

  const survivors = knownVoters.length > 0 ? knownVoters : usedClaims;
  if (recorded?.founding) {
    // The founders stay as they were at creation, but their ports may still change.
    return { founding: survivors.length === 0, members: members(recorded.members.map(({ id }) => id)) };
  }
  if (!recorded && survivors.length === 0) return { founding: true, members: members(idsUpTo(size)) };
  const roster = recorded ?? { founding: false, members: members(survivors) };
  if (launcher === 'Image' || !isEphemeral(subject.spec) || !everyDiskIsEmpty(evidence)) return roster;
  return { founding: true, members: members(idsUpTo(size)), refounded: true };
}
