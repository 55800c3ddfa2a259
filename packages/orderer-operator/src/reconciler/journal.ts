import { toBase64 } from '@quintet/shared-k8s';
import type { Use } from '../api/crypto-spec.ts';
import type { Identity } from '../pki/identity.ts';
import type { Action } from '../renewal.ts';
import type { Vault } from './vault.ts';

/** Where the dealings with a CA over one identity stand. It is kept in a Secret, since it holds keys. */
export interface Note {
  /** A new key, stored before the CA hears of it. */
  key?: string;
  /** The CA's answer, until every Secret has its part and the action's flag is cleared. */
  issued?: Identity;
  issuedAt?: string;
  action?: Action;
  /** Credentials that the CA has refused. Ten wrong passwords lock an identity, so they are not tried again. */
  refused?: { digest: string; cause: string };
}

const nameOf = (vault: Vault): string => `${vault.name}-crypto-journal`;

export const readNote = (vault: Vault, use: Use): Note =>
  JSON.parse(vault.text(nameOf(vault), use) ?? '{}') as Note;

export const writeNote = (vault: Vault, use: Use, note: Note): Promise<void> =>
  vault.put(nameOf(vault), { ...vault.get(nameOf(vault))?.data, [use]: toBase64(JSON.stringify(note)) });
