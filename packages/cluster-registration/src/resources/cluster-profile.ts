import { conditionOf, ownerReference, type Condition, type Kind, type KubeObject } from '@quintet/shared-k8s';
import { AVAILABLE } from '../api/registered-cluster.ts';
import type { Credentials } from '../credentials.ts';
import { header } from '../objects.ts';
import type { ManagedCluster } from '../ocm/kinds.ts';

export const MANAGER_LABEL = 'x-k8s.io/cluster-manager';
export const MANAGER = 'cluster-registration';

export interface ClusterProfile extends KubeObject {
  spec?: { displayName: string; clusterManager: { name: string } };
  status?: {
    version?: { kubernetes?: string };
    properties?: { name: string; value: string }[];
    conditions?: Condition[];
    accessProviders?: object[];
  };
}

export const clusterProfiles: Kind<ClusterProfile> = {
  apiVersion: 'multicluster.x-k8s.io/v1alpha1',
  kind: 'ClusterProfile',
  plural: 'clusterprofiles',
  namespaced: true,
};

export function clusterProfile(resource: KubeObject): ClusterProfile {
  const { name, namespace } = resource.metadata;
  const ownerReferences = [{ ...ownerReference(resource), controller: true }];
  return {
    ...header(clusterProfiles, { name, namespace, labels: { [MANAGER_LABEL]: MANAGER }, ownerReferences }),
    spec: { displayName: name, clusterManager: { name: MANAGER } },
  };
}

export const providersOf = ({ server, ca }: Credentials): object[] => [
  { name: MANAGER, cluster: { server, 'certificate-authority-data': ca } },
];

/** The part of a profile's status that follows the ManagedCluster. */
export function profileStatus(cluster: ManagedCluster): NonNullable<ClusterProfile['status']> {
  const available = conditionOf(cluster, AVAILABLE);
  const health = {
    type: 'ControlPlaneHealthy',
    status: available?.status ?? 'Unknown',
    reason: available?.reason || 'NotReported',
    message: available?.message ?? '',
    lastTransitionTime: available?.lastTransitionTime ?? cluster.metadata.creationTimestamp,
  };
  return {
    version: cluster.status?.version,
    properties: cluster.status?.clusterClaims,
    conditions: [health],
  };
}
