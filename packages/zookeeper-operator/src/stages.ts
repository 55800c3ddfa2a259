import { fingerprint } from '@quintet/shared-k8s';
import { TLS_LEVEL, type Stage } from './api/stage.ts';
import type { Subject } from './resources/names.ts';
import { finalTls, nextTls, type TlsFacts } from './security/tls-steps.ts';

export interface StageFacts extends Omit<TlsFacts, 'current'> {
  /** The id of the wanted SASL users. */
  users: string | undefined;
  /** No quorum has formed yet. */
  founding: boolean;
  /** There is neither a StatefulSet nor a record of one. */
  isNew: boolean;
}

/** The stage that the StatefulSet should now have. A change of launcher needs a new one: see `migrated`. */
export function nextStage({ metadata, stage }: Subject, facts: StageFacts): Stage {
  const { ensemble, settled, wanted, users } = facts;
  if (stage.launcher === 'Image')
    return { ...stage, heldAt: stage.heldAt === metadata.generation ? stage.heldAt : undefined };
  if (stage.migration === 'Scripts' && !settled) return stage;

  let tls = nextTls({ ...facts, current: stage.tls });
  if (facts.founding) tls = finalTls(wanted?.id);
  // Retained disks may list client ports, which takes one more restart to undo.
  else if (facts.isNew) tls = finalTls(wanted?.id, TLS_LEVEL.used);
  const { leader } = ensemble;
  const recovered = leader?.id === stage.recovery?.from && leader?.members.length === 1;
  const recovery = recovered && stage.recovery ? { token: stage.recovery.token } : stage.recovery;
  return { ...stage, migration: stage.migration && 'Done', tls, users, recovery };
}

/** The first stage under the Operator launcher, once an ensemble that asks for it can bear the restarts. */
export function migrated({ spec, stage }: Subject, settled: boolean): Stage | undefined {
  const begins = stage.launcher === 'Image' && spec.launcher === 'Operator' && settled;
  return begins ? { launcher: 'Operator', migration: 'Scripts' } : undefined;
}

/** What is left to do after the present rollout. */
export function stepsAhead({ spec, stage }: Subject, wantedIdentity: string | undefined): string | undefined {
  if (stage.launcher === 'Image' && spec.launcher === 'Operator')
    return 'waiting for every member to be ready and in step, to change the launcher';
  if (stage.migration === 'Scripts') return 'waiting to enforce ACLs';
  const isFinal = fingerprint(stage.tls) === fingerprint(finalTls(wantedIdentity));
  return isFinal ? undefined : 'waiting to take the next step of the TLS change';
}
