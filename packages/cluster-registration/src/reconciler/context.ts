import { kinds, type Cache, type KubeObject, type Pass, type Source } from '@quintet/shared-k8s';
import { ANNOTATION } from '../api/names.ts';
import type { ClusterPass, RegisteredCluster } from '../api/registered-cluster.ts';
import { slim } from '../objects.ts';
import type { Hubs } from '../ocm/hubs.ts';
import type { ManagedCluster } from '../ocm/kinds.ts';
import type { Visit } from '../ocm/visit.ts';
import type { Profiles } from './profile.ts';

/** What the controllers share for the life of the process. */
export interface Context {
  hubs: Hubs;
  profiles: Profiles;
  /** The Namespaces that get a set even before they have a cluster. */
  workspaces: Source;
  /** Hubs chosen for clusters, by uid, while that choice is being stored. */
  reservations: Map<string, string>;
  flags: { requireAccess: boolean; unavailableGrace: number };
}

/** A pass over a RegisteredCluster whose hub is connected and whose ManagedCluster exists. */
export interface Bound {
  pass: ClusterPass;
  hub: Visit;
  cluster: ManagedCluster;
}

export const namespaces: Source = {
  kind: kinds.Namespace,
  metadataOnly: true,
  transform: (namespace) => slim(namespace, [ANNOTATION.hub]),
};

/** Tells this cluster's objects on a hub from those of other installations. */
export function installationOf(pass: Pick<Pass, 'cache'>): string {
  const uid = pass.cache(namespaces).get('kube-system')?.metadata.uid;
  if (!uid) throw new Error('namespace kube-system does not exist');
  return uid;
}

const both = (first: string | undefined, second: string | undefined): string[] =>
  first && second ? [`${first}/${second}`] : [];

export const clusterIndexes = {
  /** The empty string for those that have no hub yet. */
  hub: ({ status }: RegisteredCluster): string[] => [status?.hubName ?? ''],
  namespace: ({ metadata }: KubeObject): string[] => [metadata.namespace ?? ''],
  placed: ({ metadata, status }: RegisteredCluster): string[] => both(status?.hubName, metadata.namespace),
  bound: ({ status }: RegisteredCluster): string[] => both(status?.hubName, status?.managedClusterName),
  id: ({ metadata, status }: RegisteredCluster): string[] => both(metadata.namespace, status?.clusterID),
};

/** The RegisteredClusters whose status names this ManagedCluster. */
export const boundTo = (
  clusters: Cache<RegisteredCluster>,
  hub: string,
  cluster: string,
): RegisteredCluster[] => clusters.find('bound', `${hub}/${cluster}`);
