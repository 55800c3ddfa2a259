import { fingerprint, fromBase64, kinds, type KubeObject, type Secret } from '@quintet/shared-k8s';
import * as z from 'zod';
import { ANNOTATION, importName } from '../api/names.ts';
import type { ClusterPass } from '../api/registered-cluster.ts';
import { annotationOf, since } from '../objects.ts';
import type { Visit } from '../ocm/visit.ts';
import { applyCommand } from '../resources/commands.ts';
import { importSecret } from '../resources/local.ts';
import { blocked, isBlocked, type Blocked } from '../verdict.ts';

/** A Secret holds 1 MiB. */
const MAX_COMMAND = 1_000_000;

interface Issue {
  texts: Record<string, string>;
  expiresAt?: string | undefined;
  renewAt?: string;
}

/** A way to join. Issuing its command costs a request, so that is done only when `source` has changed. */
export interface Offer {
  source: unknown;
  issue(): Promise<Issue | Blocked>;
}

/** Mode ImportSecret: a command that installs what the hub's Secret holds. */
export function offerImport(hub: Visit, { metadata }: KubeObject): Offer {
  const invalid = (cause: string): Blocked =>
    blocked('ImportSecretInvalid', `the hub's Secret ${metadata.name} ${cause}`);
  return {
    source: [metadata.uid, metadata.resourceVersion],
    issue: async () => {
      const { data = {} } = (await hub.read(kinds.Secret, metadata)) ?? {};
      const filled = (key: string): string | undefined =>
        fromBase64(data[key]).trim() ? data[key] : undefined;
      const [crds, objects] = [filled('crds.yaml') ?? filled('crdsv1.yaml'), filled('import.yaml')];
      if (!crds || !objects)
        return invalid(`has nothing under ${crds ? 'import.yaml' : 'crds.yaml or crdsv1.yaml'}`);
      const importCommand = applyCommand(crds, objects);
      if (importCommand.length > MAX_COMMAND) return invalid('is too large for a command');
      const expiresAt = z.iso
        .datetime({ offset: true })
        .safeParse(fromBase64(data['expiration']).trim()).data;
      return { texts: { importCommand }, expiresAt };
    },
  };
}

function secretOf({ resource }: ClusterPass, source: string, { texts, expiresAt, renewAt }: Issue): Secret {
  return importSecret(resource.metadata, texts, {
    [ANNOTATION.source]: source,
    ...(expiresAt && { [ANNOTATION.expiresAt]: expiresAt }),
    ...(renewAt && { [ANNOTATION.renewAt]: renewAt }),
  });
}

/** What the import Secret holds, if it was issued from `source`, is untouched, and is not due for renewal. */
function standing(pass: ClusterPass, source: string): Issue | undefined {
  const live = pass.children.cached(kinds.Secret, importName(pass.resource.metadata.name));
  const keys = Object.entries(live?.data ?? {});
  const issue = {
    texts: Object.fromEntries(keys.map(([key, value]) => [key, fromBase64(value)])),
    expiresAt: annotationOf(live, ANNOTATION.expiresAt),
    renewAt: annotationOf(live, ANNOTATION.renewAt),
  };
  const due = since(issue.renewAt) >= 0;
  return !due && pass.children.matches(secretOf(pass, source, issue)) ? issue : undefined;
}

/** Keeps an offer's command in the import Secret. `fresh` says that this pass wrote it. */
export async function publish(
  pass: ClusterPass,
  offer: Offer,
): Promise<(Issue & { fresh: boolean }) | Blocked> {
  const source = fingerprint(offer.source);
  const kept = standing(pass, source);
  const issue = kept ?? (await offer.issue());
  if (isBlocked(issue)) return issue;
  if (!kept) await pass.children.apply(secretOf(pass, source, issue));
  if (issue.renewAt) pass.recheckIn(-since(issue.renewAt));
  return { ...issue, fresh: !kept };
}
