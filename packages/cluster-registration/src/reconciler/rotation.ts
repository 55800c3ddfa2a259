import type { Secret } from '@quintet/shared-k8s';
import { ACCOUNT, ANNOTATION } from '../api/names.ts';
import { hasToken, identityOf } from '../credentials.ts';
import { annotationOf, since } from '../objects.ts';
import type { Watched } from '../ocm/caches.ts';
import type { Account } from '../ocm/kinds.ts';
import { blocked, type Blocked } from '../verdict.ts';
import type { Bound } from './context.ts';

const RETRY_MS = 10_000;
const REVOKING = blocked('WaitingForToken', 'waiting for the cluster to revoke the old token');

/** The account's token Secret. One that a deleted account left behind does not count. */
export function tokenOf({ hub }: Bound, account: Account | undefined): Secret | undefined {
  const secret = account && hub.caches.tokens.cache.get(account.metadata);
  const owner = secret?.metadata.ownerReferences?.find(({ kind }) => kind === account?.kind);
  return hasToken(secret) && (!owner || owner.uid === account?.metadata.uid) ? secret : undefined;
}

/**
 * Acts on a new value of the rotate annotation, and holds back the rest until the old token is void.
 * The add-on deletes the spoke's ServiceAccount only if it sees the ManagedServiceAccount absent. So the
 * next one is made after a round trip to the spoke, and deleted again if its token has the old identity.
 */
export async function revoke(bound: Bound, accounts: Watched<Account>): Promise<Blocked | undefined> {
  const { pass, hub, cluster } = bound;
  const { works } = hub.caches;
  const name = { namespace: cluster.metadata.name, name: ACCOUNT };
  const account = accounts.cache.get(name);
  const token = tokenOf(bound, account);
  const { status = {} } = pass.resource;
  const requested = annotationOf(pass.resource, ANNOTATION.rotate) || status.lastHandledRotate;
  const isNew = requested !== status.lastHandledRotate;

  if (isNew && !status.clusterSecretRef) pass.report.status({ lastHandledRotate: requested });
  else if (isNew && token) {
    await pass.saveStatus({ lastHandledRotate: requested, revokingIdentity: identityOf(token) });
    pass.report.event('Normal', 'Rotating', 'revoking the token');
  }
  const revoking = pass.resource.status?.revokingIdentity;
  if (!revoking || (account && (!token || identityOf(token) !== revoking))) return undefined;

  const waitMs = isNew ? 0 : RETRY_MS - since(account?.metadata.creationTimestamp);
  if (waitMs > 0) {
    pass.recheckIn(waitMs);
    return REVOKING;
  }
  await hub.delete(accounts.kind, account);
  const work = works.cache.get(name);
  await hub.delete(works.kind, work);
  return account || work ? REVOKING : undefined;
}
