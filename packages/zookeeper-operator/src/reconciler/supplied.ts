import { Failure, fingerprint } from '@quintet/shared-k8s';
import { idsUpTo, memberOf, type Subject } from '../resources/names.ts';
import { textsOf } from '../resources/secret.ts';
import type { ServerFiles } from '../resources/server-files.ts';
import { BadEntry, bundleOf, requireUsable, type Bundle } from '../security/certificates.ts';
import { loginFile } from '../security/users.ts';
import type { Observed } from './observe.ts';
import type { UserSecrets } from './user-secrets.ts';

export interface Supplied {
  wanted: Bundle | undefined;
  /** The id of the wanted SASL users. */
  users: string | undefined;
  /** Those in use, and the wanted ones. */
  files: ServerFiles;
}

/** Reads and checks the user's Secrets. A fault ends the pass before any write, so it restarts nothing. */
export async function readSupplied(
  secrets: UserSecrets,
  subject: Subject,
  { files, statefulSet }: Observed,
  password: string,
): Promise<Supplied> {
  const { metadata, spec } = subject;
  async function read<T>(
    field: 'tls' | 'sasl',
    use: (texts: Record<string, string>) => T,
  ): Promise<T | undefined> {
    const name = spec[field]?.secretName;
    if (name === undefined) return undefined;
    const secret = await secrets.read(metadata.namespace, name);
    const where = `spec.${field}.secretName: Secret ${name}`;
    if (!secret) throw new Failure('SecretMissing', `${where} does not exist`, { terminal: true });
    try {
      return use(textsOf(secret));
    } catch (error) {
      if (!(error instanceof BadEntry)) throw error;
      throw new Failure('InvalidSecret', `${where}: ${error.message}`, { terminal: true });
    }
  }

  const wanted = await read('tls', (texts) => {
    const bundle = bundleOf(texts['tls.key'] ?? '', texts['tls.crt'] ?? '', texts['ca.crt'] ?? '');
    const ids = idsUpTo(Math.max(spec.replicas, statefulSet?.spec?.replicas ?? 0));
    requireUsable(
      bundle,
      ids.map((id) => memberOf(subject, id).host),
      new Date(),
    );
    return bundle;
  });
  const login = await read('sasl', (texts) => loginFile(texts, password));
  // The operator's own long password is part of the file, so its hash gives no user's away.
  const users = login && fingerprint(login);
  const all = { bundles: new Map(files.bundles), logins: new Map(files.logins) };
  if (wanted) all.bundles.set(wanted.id, wanted);
  if (users) all.logins.set(users, login);
  return { wanted, users, files: all };
}
