import { keyOf, kinds, ownerReference, type ServiceAccount, type Watch } from '@quintet/shared-k8s';
import { zookeeperCluster, type ClusterPass } from '../api/zookeeper-cluster.ts';

const users = ({ metadata }: ServiceAccount): string[] =>
  (metadata.ownerReferences ?? [])
    .filter(({ kind }) => kind === zookeeperCluster.kind)
    .map(({ name }) => name);

/** An account that someone else made wakes nobody; the periodic check notices when it changes. */
export const serviceAccounts: Watch<ServiceAccount> = {
  kind: kinds.ServiceAccount,
  transform: ({ apiVersion, kind, metadata, imagePullSecrets }) => {
    const { name, namespace, uid, resourceVersion, ownerReferences } = metadata;
    if (name === 'default') return undefined;
    return {
      apiVersion,
      kind,
      metadata: { name, namespace, uid, resourceVersion, ownerReferences },
      imagePullSecrets,
    };
  },
  wakes: (account) => users(account).map((name) => keyOf({ namespace: account.metadata.namespace, name })),
  when: ({ origin }) => origin !== 'write',
};

/**
 * An account may be shared, so it is only ever added to. One that an ensemble made lives until the last
 * ensemble that uses it is gone; any other is never deleted.
 */
export async function ensureServiceAccount(
  pass: ClusterPass,
  wanted: ServiceAccount | undefined,
): Promise<void> {
  if (!wanted) return;
  const owner = ownerReference(pass.resource);
  const live = pass.cache(serviceAccounts).get(wanted.metadata);
  if (!live) {
    await pass.client.create(kinds.ServiceAccount, {
      ...wanted,
      metadata: { ...wanted.metadata, ownerReferences: [owner] },
    });
    return;
  }
  const { ownerReferences = [], resourceVersion } = live.metadata;
  const { imagePullSecrets = [] } = live;
  const secrets = (wanted.imagePullSecrets ?? []).filter(
    ({ name }) => !imagePullSecrets.some((held) => held.name === name),
  );
  const joins = users(live).length > 0 && !ownerReferences.some(({ uid }) => uid === owner.uid);
  if (secrets.length === 0 && !joins) return;
  await pass.client.patch(kinds.ServiceAccount, live.metadata, {
    metadata: { resourceVersion, ownerReferences: joins ? [...ownerReferences, owner] : undefined },
    imagePullSecrets: [...imagePullSecrets, ...secrets],
  });
}
