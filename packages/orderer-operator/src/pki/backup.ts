import { fingerprint, fromBase64, timestamp, toBase64 } from '@quintet/shared-k8s';
import * as z from 'zod';
import type { Identity } from './identity.ts';

const KEPT = 10;

const list = z.array(z.string()).nullish();
const entry = z.object({
  keystore: z.string().nullish(),
  signcerts: z.string(),
  cacerts: list,
  intermediatecerts: list,
  admincerts: list,
});

const backup = z.object({ list: z.array(z.unknown()) });

export type BackedUp = Identity & { admins: string[] };

/** The entries of a backup file, oldest first. One that cannot be read is skipped. */
export function readBackup(file: string | undefined): BackedUp[] {
  let items: unknown[];
  try {
    items = backup.parse(JSON.parse(file ?? '')).list;
  } catch {
    return [];
  }
  return items
    .flatMap((item) => entry.safeParse(item).data ?? [])
    .map(({ keystore, signcerts, cacerts, intermediatecerts, admincerts }) => ({
      cert: fromBase64(signcerts),
      key: keystore ? fromBase64(keystore) : undefined,
      roots: (cacerts ?? []).map(fromBase64),
      intermediates: (intermediatecerts ?? []).map(fromBase64),
      admins: (admincerts ?? []).map(fromBase64),
    }));
}

/** The file with `current` as its newest entry. Other admin certificates alone make no new entry. */
export function appendBackup(file: string | undefined, current: BackedUp): string {
  const entries = readBackup(file);
  const sameAsLast = (part: object): boolean =>
    fingerprint({ ...entries.at(-1), ...part }) === fingerprint({ ...current, ...part });
  if (file && sameAsLast({})) return file;
  const earlier = sameAsLast({ admins: [] }) ? entries.slice(0, -1) : entries;
  return JSON.stringify({
    list: [...earlier, current].slice(-KEPT).map(({ key, cert, roots, intermediates, admins }) => ({
      keystore: key && toBase64(key),
      signcerts: toBase64(cert),
      cacerts: roots.map(toBase64),
      intermediatecerts: intermediates.map(toBase64),
      admincerts: admins.map(toBase64),
    })),
    timestamp: timestamp(),
  });
}
