import { createHash } from 'node:crypto';
import { byAge } from '@quintet/shared-k8s';
import { LABEL } from './api/names.ts';
import { JOINED, type RegisteredCluster } from './api/registered-cluster.ts';
import { reportedURL } from './mirror.ts';
import { isTrue, labelOf } from './objects.ts';
import type { ManagedCluster } from './ocm/kinds.ts';

/** A ManagedCluster whose labels name a RegisteredCluster, and to which no other is bound. */
export interface Claim {
  hub: string;
  cluster: ManagedCluster;
}

export interface Sifted {
  /** Those that may be adopted, best first: joined before not, then the oldest. */
  own: Claim[];
  /** Why nothing may be created, where there is nothing to adopt either. */
  conflict: string | undefined;
}

/** The name of a new ManagedCluster. A replacement also hashes the uid of the one that was lost. */
export function clusterName({ metadata }: RegisteredCluster, lostUID = ''): string {
  const hash = createHash('sha256').update(`${metadata.uid}${lostUID}`).digest('hex');
  return `registered-cluster-${hash.slice(0, 10)}`;
}

/** A status that someone has edited must not make the hub adopt a namespace such as kube-system. */
export const isClusterName = (name: string): boolean => /^registered-cluster-[0-9a-f]{10}$/.test(name);

const isInSetOf = (cluster: ManagedCluster, { metadata }: RegisteredCluster): boolean =>
  labelOf(cluster, LABEL.clusterSet) === metadata.namespace;

/** Whether a ManagedCluster with the name in the status is the one meant. A new one's uid is not there yet. */
export function isBound(resource: RegisteredCluster, cluster: ManagedCluster): boolean {
  const uid = resource.status?.managedClusterUID;
  return uid ? cluster.metadata.uid === uid : isInSetOf(cluster, resource);
}

/** Whether this installation made a ManagedCluster that no agent has used, and that its claimant does not want. */
export function isStray(
  cluster: ManagedCluster,
  claimant: RegisteredCluster | undefined,
  installation: string,
): boolean {
  const { name } = cluster.metadata;
  const isWanted =
    claimant !== undefined &&
    claimant.metadata.uid === labelOf(cluster, LABEL.uid) &&
    (claimant.status?.managedClusterName ?? name) === name;
  const isUsed = isTrue(cluster, JOINED) || reportedURL(cluster);
  const isOurs = labelOf(cluster, LABEL.installation) === installation && isClusterName(name);
  return isOurs && Boolean(labelOf(cluster, LABEL.name)) && !isUsed && !isWanted;
}

/**
 * Tells a RegisteredCluster's own ManagedClusters from others that bear its name. A spoke can write every
 * label but its set's, so a claim from another set counts only against a cluster that is `inherited`.
 */
export function sift(
  resource: RegisteredCluster,
  claims: Claim[],
  { installation, inherited }: { installation: string; inherited: boolean },
): Sifted {
  const allows = (cluster: ManagedCluster, key: string, value: string | undefined): boolean =>
    (labelOf(cluster, key) ?? value) === value;
  const local = claims.filter(({ cluster }) => allows(cluster, LABEL.installation, installation));
  const inSet = local.filter(({ cluster }) => isInSetOf(cluster, resource));
  const joined = ({ cluster }: Claim): number => Number(isTrue(cluster, JOINED));
  const own = inSet
    .filter(({ cluster }) => allows(cluster, LABEL.uid, resource.metadata.uid))
    .sort((a, b) => joined(b) - joined(a) || byAge(a.cluster, b.cluster));

  const rival = own.length > 0 ? undefined : (inSet[0] ?? (inherited ? local[0] : undefined));
  const cause =
    inSet.length > 0
      ? `another RegisteredCluster's label ${LABEL.uid}; remove that label`
      : `another label ${LABEL.clusterSet} than ${resource.metadata.namespace}; set that label`;
  return {
    own,
    conflict:
      rival &&
      `ManagedCluster ${rival.cluster.metadata.name} on hub ${rival.hub} names this cluster but has ${cause} to adopt it`,
  };
}
