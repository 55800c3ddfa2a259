import { conditionOf, duration, kinds, timestamp } from '@quintet/shared-k8s';
import { ANNOTATION, importName } from '../api/names.ts';
import { AVAILABLE, JOINED } from '../api/registered-cluster.ts';
import { observeSince, timeToCommand } from '../metrics.ts';
import { annotationOf, isTrue, since } from '../objects.ts';
import { refusal } from '../resources/commands.ts';
import { importPointer, importSecret } from '../resources/local.ts';
import { blocked, done, isBlocked, type Blocked, type Verdict } from '../verdict.ts';
import type { Bound } from './context.ts';
import { offerImport, publish, type Offer } from './import-secret.ts';
import { offerJoin, voidJoinIdentity } from './join.ts';

const HAS_JOINED = done(
  'Joined',
  `the cluster has joined; to join it again, set the annotation ${ANNOTATION.rejoin}`,
);

/**
 * Whether a new value of the rejoin annotation holds joining open. `Joined` stays true for a rebuilt spoke,
 * so this ends when the cluster becomes available again, or after the hub's `joinTokenValidity`.
 */
function isReopened({ pass, hub, cluster }: Bound): boolean {
  const { status = {} } = pass.resource;
  const lastHandledRejoin = annotationOf(pass.resource, ANNOTATION.rejoin) || status.lastHandledRejoin;
  const opened = lastHandledRejoin === status.lastHandledRejoin ? status.rejoinTimestamp : timestamp();
  const available = conditionOf(cluster, AVAILABLE);
  const isBack =
    available?.status === 'True' && Date.parse(available.lastTransitionTime ?? '') > Date.parse(opened ?? '');
  const leftMs = duration.parse(hub.session.spec.joinTokenValidity) - since(opened);
  const open = isTrue(cluster, JOINED) && !isBack && leftMs > 0;
  pass.report.status({ lastHandledRejoin, rejoinTimestamp: open ? opened : undefined });
  if (open) pass.recheckIn(leftMs);
  return open;
}

async function offerOf(bound: Bound): Promise<Offer | Blocked> {
  const { hub, cluster } = bound;
  const { name } = cluster.metadata;
  const { imports, join } = hub.caches;
  const secret = imports?.cache.get({ namespace: name, name: importName(name) });
  if (!secret && join) return offerJoin(bound, join);
  await voidJoinIdentity(hub, name);
  return secret
    ? offerImport(hub, secret)
    : blocked('WaitingForImportSecret', `the hub has not written Secret ${importName(name)} yet`);
}

/** Takes the credential out of the import Secret. A joined cluster keeps the Secret, which says why it is empty. */
async function withdraw({ pass }: Bound, verdict: Verdict): Promise<Verdict> {
  const { resource, children, client, report } = pass;
  const name = importName(resource.metadata.name);
  const live = children.cached(kinds.Secret, name);
  if (verdict.status)
    await children.apply(importSecret(resource.metadata, { importCommand: refusal(verdict.message) }));
  else if (live) await client.delete(kinds.Secret, live);
  report.status({
    importCommandRef: verdict.status ? { name } : undefined,
    importExpirationTimestamp: undefined,
  });
  return verdict;
}

async function keepCommand(bound: Bound): Promise<Verdict> {
  const { pass, hub, cluster } = bound;
  const { metadata, status } = pass.resource;
  const denied = cluster.spec?.hubAcceptsClient !== true;
  const reopened = isReopened(bound);
  if (denied || (isTrue(cluster, JOINED) && !reopened)) {
    await voidJoinIdentity(hub, cluster.metadata.name);
    return withdraw(
      bound,
      denied ? blocked('HubDenied', 'the hub does not accept this cluster') : HAS_JOINED,
    );
  }
  const offer = await offerOf(bound);
  const issue = isBlocked(offer) ? offer : await publish(pass, offer);
  if (isBlocked(issue)) return withdraw(bound, issue);

  const name = importName(metadata.name);
  const verdict = done('CommandPublished', `the import command is in Secret ${name}`);
  if (!status?.importCommandRef) observeSince(timeToCommand, metadata.creationTimestamp);
  if (issue.fresh) pass.report.event('Normal', verdict.reason, verdict.message);
  pass.report.status({ importCommandRef: { name }, importExpirationTimestamp: issue.expiresAt });
  return verdict;
}

/** `ImportReady`: publishes the command until the cluster has joined, and takes its credential away then. */
export async function ensureJoining(bound: Bound): Promise<Verdict> {
  const { children, resource } = bound.pass;
  // First: the original operator's ConfigMap holds a credential.
  await children.apply(importPointer(resource.metadata));
  return keepCommand(bound);
}
