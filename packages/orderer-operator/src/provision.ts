import type { Use } from './api/crypto-spec.ts';
import { BLOCKS } from './api/crypto-spec.ts';
import { Fault } from './api/fault.ts';
import { isPair, type Identity } from './pki/identity.ts';
import type { Source } from './pki/sources.ts';
import type { Action } from './renewal.ts';

export interface Facts {
  use: Use;
  /** What the Secrets hold. */
  stored: Partial<Identity>;
  source: Source;
  /** The supplied identity, or the names to request, differ from those last handled. */
  sourceChanged: boolean;
  /** Newest last. */
  backups: Identity[];
  action: Action | undefined;
  /** Whether the node has a Deployment, and so may be a consenter under its key. */
  hasRun: boolean;
  /** The key lives in an HSM. */
  keyless: boolean;
}

export type Step =
  | { kind: 'keep' | 'absent' }
  | { kind: 'supply' | 'restore'; identity: Identity }
  /** Ask the CA. Without `key`, for a new one. */
  | { kind: 'request'; byPassword: boolean; key: string | undefined; action?: Action }
  /** Clear the flag of an action that cannot be done. */
  | { kind: 'drop'; action: Action; fault: Fault };

export const HSM_REFUSAL =
  'enrolling a key inside an HSM is not supported: enroll it with fabric-ca-client and supply the certificate in spec.secret.msp.component';

export function isWhole(stored: Partial<Identity>, keyless: boolean): stored is Identity {
  return Boolean(
    stored.cert && stored.roots?.length && (keyless || (stored.key && isPair(stored.cert, stored.key))),
  );
}

/** The backup that agrees with all that survives. */
function restorable({ stored: { cert, key }, backups, keyless }: Facts): Identity | undefined {
  const agrees = (backup: Identity): boolean => {
    if (cert)
      return keyless ? backup.cert === cert : isPair(cert, backup.key ?? '') && (!key || isPair(cert, key));
    return !key || isPair(backup.cert, key);
  };
  // With nothing left to compare, an older entry would bring back a key that has been replaced.
  const backup = (cert || key ? backups : backups.slice(-1)).findLast(
    (each) => isWhole(each, keyless) && agrees(each),
  );
  return backup && { ...backup, cert: cert ?? backup.cert };
}

function act({ use, source, stored, keyless }: Facts, action: Action): Step {
  const drop = (fault: Fault): Step => ({ kind: 'drop', action, fault });
  if (keyless) return drop(new Fault('HsmEnrollmentUnsupported', HSM_REFUSAL));
  if (!source.enrollment)
    return drop(
      new Fault('InvalidCrypto', `spec.secret.enrollment.${BLOCKS[use]}: required for ${action.verb}`),
    );
  const byPassword = action.verb === 'enroll';
  return {
    kind: 'request',
    action,
    byPassword,
    key: byPassword || action.flag.endsWith('NewKey') ? undefined : stored.key,
  };
}

/** For Secrets that are incomplete, with no backup to complete them. */
function replace({ use, source, stored: { cert, key }, hasRun, keyless }: Facts): Step {
  const enrollAction = `spec.action.enroll.${use === 'tls' ? 'tlscert' : 'ecert'}`;
  if (source.supplied) return { kind: 'supply', identity: source.supplied };
  if (use === 'clientauth')
    return source.enrollment ? { kind: 'request', byPassword: true, key } : { kind: 'absent' };
  if (keyless) throw new Fault('HsmEnrollmentUnsupported', HSM_REFUSAL);
  if (!key && (cert || hasRun))
    throw new Fault(
      'InvalidCrypto',
      `the ${use} key is lost: restore its Secret, or set ${enrollAction} for a new one`,
    );
  if (!source.enrollment)
    throw new Fault('InvalidCrypto', `spec.secret: give msp.${BLOCKS[use]} or enrollment.${BLOCKS[use]}`);
  return { kind: 'request', byPassword: true, key };
}

function repair(facts: Facts): Step {
  const { use, stored, action, keyless } = facts;
  const backup = restorable(facts);
  if (backup) return { kind: 'restore', identity: backup };
  if (action?.verb === 'enroll') return act(facts, action);
  if (!keyless && stored.cert && stored.key && !isPair(stored.cert, stored.key))
    throw new Fault(
      'InvalidCrypto',
      `the key in the ${use} keystore Secret does not match the signcert Secret`,
    );
  return replace(facts);
}

/** What one identity needs next, renewal aside. Throws code 21 where only the user can help. */
export function nextStep(facts: Facts): Step {
  const { stored, source, sourceChanged, action, keyless, hasRun } = facts;
  if (source.supplied && (stored.cert ? sourceChanged : !hasRun))
    return { kind: 'supply', identity: source.supplied };
  if (!isWhole(stored, keyless)) return repair(facts);
  // Intermediates are optional, so only the backup shows that they have been lost.
  const lost =
    stored.intermediates.length === 0 && facts.backups.findLast(({ cert }) => cert === stored.cert);
  if (lost && lost.intermediates.length > 0) return { kind: 'restore', identity: lost };
  return action ? act(facts, action) : { kind: 'keep' };
}
