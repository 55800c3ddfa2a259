import { duration, kinds, timestamp, type KubeObject } from '@quintet/shared-k8s';
import { ANNOTATION, joinAccountName, joinRoleName } from '../api/names.ts';
import { approvable } from '../approval.ts';
import { annotationOf } from '../objects.ts';
import type { JoinCaches } from '../ocm/caches.ts';
import type { Visit } from '../ocm/visit.ts';
import { joinCommand } from '../resources/commands.ts';
import { joinIdentity } from '../resources/join-identity.ts';
import { kubeconfig } from '../resources/local.ts';
import { blocked, type Blocked } from '../verdict.ts';
import type { Offer } from './import-secret.ts';
import type { Bound } from './context.ts';

const RENEW_AT = 0.8;

/** Deletes a cluster's join identity, which voids its tokens. */
export async function voidJoinIdentity(hub: Visit, cluster: string): Promise<void> {
  const { join } = hub.caches;
  if (!join) return;
  const { accounts, roles, bindings } = join;
  await Promise.all([
    hub.delete(accounts.kind, accounts.cache.get({ namespace: cluster, name: joinAccountName(cluster) })),
    ...[roles, bindings].map(({ kind, cache }) => hub.delete(kind, cache.get(joinRoleName(cluster)))),
  ]);
}

async function ensureIdentity({ pass, hub, cluster }: Bound, join: JoinCaches): Promise<KubeObject> {
  const attempt = annotationOf(pass.resource, ANNOTATION.rejoin) ?? '';
  const { account, role, binding } = joinIdentity(cluster, attempt);
  const before = join.accounts.cache.get(account.metadata);
  // An identity serves one agent, so a further attempt needs a new one.
  if (attempt && annotationOf(before, ANNOTATION.rejoin) !== attempt)
    await hub.delete(join.accounts.kind, before);
  const [live] = await Promise.all([
    hub.ensure(join.accounts, account),
    // The hub lets the operator bind only a role that it can see.
    hub.ensure(join.roles, role).then(() => hub.ensure(join.bindings, binding)),
  ]);
  return live;
}

async function approve(
  { pass, hub, cluster }: Bound,
  { requests }: JoinCaches,
  account: KubeObject,
): Promise<void> {
  const message = 'requested by the join identity of this cluster';
  const status = { conditions: [{ type: 'Approved', status: 'True', reason: 'RegisteredCluster', message }] };
  for (const request of approvable(requests.cache.find('cluster', cluster.metadata.name), account)) {
    await hub.call((client) =>
      client.update(requests.kind, { ...request, status }, { subresource: 'approval' }),
    );
    pass.report.event(
      'Normal',
      'CertificateApproved',
      `approved the agent's request ${request.metadata.name}`,
    );
  }
}

/** Mode Clusteradm: keeps the join identity, approves its agent, and offers a command with a token for it. */
export async function offerJoin(bound: Bound, join: JoinCaches): Promise<Offer | Blocked> {
  const { hub, cluster } = bound;
  const { name } = cluster.metadata;
  const { spec, endpoint } = hub.session;
  const { server, ca } = endpoint;
  if (!ca)
    return blocked(
      'HubUnavailable',
      `the kubeconfig of hub ${hub.session.name} has no certificate authority`,
    );
  if (!hub.caches.namespaces.cache.get(name)) {
    return blocked('WaitingForImportSecret', `the hub has not created namespace ${name} yet`);
  }
  const account = await ensureIdentity(bound, join);
  await approve(bound, join, account);
  return {
    source: [account.metadata.uid, server, ca, spec.joinTokenValidity],
    issue: async () => {
      const request = {
        spec: { expirationSeconds: Math.floor(duration.parse(spec.joinTokenValidity) / 1000) },
      };
      type Reply = {
        spec: { expirationSeconds: number };
        status: { token: string; expirationTimestamp: string };
      };
      const granted = await hub.call((client) =>
        client.post<Reply>(kinds.ServiceAccount, account.metadata, 'token', request),
      );
      const credentials = { server, ca, token: granted.status.token };
      return {
        texts: {
          importCommand: joinCommand(name, credentials),
          clusterName: name,
          'bootstrap-kubeconfig': kubeconfig('hub', credentials),
        },
        expiresAt: granted.status.expirationTimestamp,
        renewAt: timestamp(new Date(Date.now() + granted.spec.expirationSeconds * 1000 * RENEW_AT)),
      };
    },
  };
}
