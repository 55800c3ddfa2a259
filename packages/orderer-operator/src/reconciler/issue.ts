import { fingerprint, StaleView } from '@quintet/shared-k8s';
import type { Use } from '../api/crypto-spec.ts';
import { Fault } from '../api/fault.ts';
import { checkEnrollment, enroll } from '../fabric-ca/client.ts';
import { newKey } from '../fabric-ca/signing.ts';
import { caErrors } from '../metrics.ts';
import type { Identity } from '../pki/identity.ts';
import type { Enrollment } from '../pki/sources.ts';
import type { Step } from '../provision.ts';
import { requestedHosts } from '../resources/names.ts';
import type { Context } from './context.ts';
import { readNote, writeNote } from './journal.ts';

type Request = Extract<Step, { kind: 'request' }>;

/** Asks the CA for a certificate. A new key is stored first, and a refused password is remembered. */
export async function issue(
  { pass, node, vault }: Context,
  use: Use,
  enrollment: Enrollment,
  { byPassword, key: kept, action }: Request,
): Promise<Identity> {
  checkEnrollment(enrollment, byPassword);
  const note = readNote(vault, use);
  const digest = fingerprint(enrollment);
  if (byPassword && !action && note.refused?.digest === digest)
    throw new Fault('EnrollmentRefused', note.refused.cause);
  const { cert, key: held } = vault.identity(use);
  // A certificate that only the cache lacks must not be replaced.
  if (!cert && (await vault.refresh(vault.nameOf(use, 'signcert'))))
    throw new StaleView('a certificate has appeared');

  const key = kept ?? note.key ?? newKey();
  if (!kept) await writeNote(vault, use, { ...note, key });
  const holder = !byPassword && cert && held ? { cert, key: held } : undefined;
  try {
    return await pass.outside(() => enroll(enrollment, { key, holder, hosts: requestedHosts(node, use) }));
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    caErrors.inc({ reason: error.reason });
    if (error.reason === 'EnrollmentRefused' && byPassword)
      await writeNote(vault, use, { ...readNote(vault, use), refused: { digest, cause: error.text } });
    throw error;
  }
}
