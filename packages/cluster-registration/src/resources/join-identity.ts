import {
  kinds,
  ownerReference,
  type ClusterRole,
  type ClusterRoleBinding,
  type KubeObject,
  type ServiceAccount,
} from '@quintet/shared-k8s';
import { ANNOTATION, joinAccountName, joinRoleName, LABEL } from '../api/names.ts';
import { header } from '../objects.ts';

export interface JoinIdentity {
  account: ServiceAccount;
  role: ClusterRole;
  binding: ClusterRoleBinding;
}

/** What a spoke needs to join as this ManagedCluster, and no other. `attempt` marks a rejoin. */
export function joinIdentity(cluster: KubeObject, attempt: string): JoinIdentity {
  const { name } = cluster.metadata;
  const shared = {
    labels: { [LABEL.join]: 'true', [LABEL.clusterName]: name },
    ownerReferences: [ownerReference(cluster)],
  };
  const subject = { name: joinAccountName(name), namespace: name };
  const role = { ...shared, name: joinRoleName(name) };
  return {
    account: header(kinds.ServiceAccount, {
      ...shared,
      ...subject,
      annotations: { [ANNOTATION.rejoin]: attempt },
    }),
    role: {
      ...header(kinds.ClusterRole, role),
      rules: [
        {
          apiGroups: ['certificates.k8s.io'],
          resources: ['certificatesigningrequests'],
          verbs: ['create', 'get', 'list', 'watch'],
        },
        {
          apiGroups: ['cluster.open-cluster-management.io'],
          resources: ['managedclusters'],
          resourceNames: [name],
          // The agent reports its URL only while it bootstraps, and that is an update.
          verbs: ['get', 'list', 'watch', 'update'],
        },
      ],
    },
    binding: {
      ...header(kinds.ClusterRoleBinding, role),
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: role.name },
      subjects: [{ kind: 'ServiceAccount', ...subject }],
    },
  };
}
