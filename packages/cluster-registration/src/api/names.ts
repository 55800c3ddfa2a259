export const API_VERSION = 'singapore.open-cluster-management.io/v1alpha1';

const own = (name: string): string => `registeredcluster.singapore.open-cluster-management.io/${name}`;

export const LABEL = {
  name: own('name'),
  namespace: own('namespace'),
  uid: own('uid'),
  installation: own('installation'),
  join: own('join'),
  /** The one label of a ManagedCluster that its spoke cannot change. */
  clusterSet: 'cluster.open-cluster-management.io/clusterset',
  clusterName: 'open-cluster-management.io/cluster-name',
  clusterID: 'clusterID',
};

export const ANNOTATION = {
  hub: own('hub'),
  rotate: own('rotate'),
  rejoin: own('rejoin'),
  abandon: own('abandon'),
  applied: own('applied'),
  source: own('source'),
  renewAt: own('renew-at'),
  expiresAt: own('expires-at'),
};

export const FINALIZER = {
  cluster: 'registeredcluster.open-cluster-management.io/cleanup',
  hub: 'hubconfig.open-cluster-management.io/in-use',
  registrar: 'clusterregistrar.open-cluster-management.io/cleanup',
  work: 'cluster.open-cluster-management.io/manifest-work-cleanup',
};

/** The name of the ManagedServiceAccount, its Secret, its ManifestWork and the spoke's ServiceAccount. */
export const ACCOUNT = 'appstudio';
export const ADD_ON = 'managed-serviceaccount';
export const ADD_ON_NAMESPACE = 'open-cluster-management-agent-addon';

/** Both the Secret and the ConfigMap of a RegisteredCluster, and the hub's Secret of a ManagedCluster. */
export const importName = (name: string): string => `${name}-import`;
export const kubeconfigName = (name: string): string => `${name}-cluster-secret`;
export const argoName = (name: string): string => `${name}-argocd`;
export const joinAccountName = (cluster: string): string => `${cluster}-join`;
export const joinRoleName = (cluster: string): string => `singapore:join:${cluster}`;
