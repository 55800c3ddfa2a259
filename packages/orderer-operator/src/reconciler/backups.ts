import { fingerprint, toBase64 } from '@quintet/shared-k8s';
import type { Use } from '../api/crypto-spec.ts';
import { Fault } from '../api/fault.ts';
import { usesHsm } from '../fabric/config.ts';
import { appendBackup, readBackup, type BackedUp } from '../pki/backup.ts';
import { isWhole } from '../provision.ts';
import type { Context } from './context.ts';

/** On the backup: stands for who the node was, and at which CA. */
const HOLDER = 'quintet.dev/holder';

export const isKeyless = ({ node }: Context, use: Use): boolean => use === 'ecert' && usesHsm(node.spec);

const holderOf = ({ node, sources }: Context): string =>
  fingerprint([
    node.spec.mspID,
    [sources.ecert, sources.tls].map(({ enrollment }) => [enrollment?.id, enrollment?.trust]),
  ]);

export const backupsOf = ({ vault }: Context, use: Use): BackedUp[] =>
  readBackup(vault.text(vault.backupName, `${use}-backup.json`));

/** Throws if a new node would resume the identity, and the ledger, of a namesake from another network. */
export function refuseForeignBackup(context: Context): void {
  const { vault, deployment } = context;
  const holder = vault.get(vault.backupName)?.metadata.annotations?.[HOLDER];
  if (deployment || !holder || holder === holderOf(context)) return;
  throw new Fault(
    'InvalidCrypto',
    `Secret ${vault.backupName} holds the keys of an earlier node with another mspID, enrollid or CA: ` +
      "to start afresh, delete it and that node's claim; to resume, remove its annotation " +
      HOLDER,
  );
}

/** Appends each whole identity to the backup, unless it is the last entry already. */
export async function backUp(context: Context): Promise<void> {
  const { vault } = context;
  const files = (['tls', 'ecert'] as const).flatMap((use): [string, string][] => {
    const [file, stored] = [`${use}-backup.json`, vault.identity(use)];
    if (!isWhole(stored, isKeyless(context, use))) return [];
    return [
      [
        file,
        toBase64(appendBackup(vault.text(vault.backupName, file), { ...stored, admins: vault.admins(use) })),
      ],
    ];
  });
  if (files.length === 0) return;
  const data = { ...vault.get(vault.backupName)?.data, ...Object.fromEntries(files) };
  await vault.put(vault.backupName, data, { [HOLDER]: holderOf(context) });
}
