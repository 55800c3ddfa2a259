import type { Kind, KubeObject } from '@quintet/shared-k8s';
import { metadataOf, type Node } from './names.ts';

const apiGroup = 'rbac.authorization.k8s.io';
const apiVersion = `${apiGroup}/v1`;

export const accessKinds = {
  Role: { apiVersion, kind: 'Role', plural: 'roles', namespaced: true },
  RoleBinding: { apiVersion, kind: 'RoleBinding', plural: 'rolebindings', namespaced: true },
} satisfies Record<string, Kind>;

/** The pod's account. Its Role has no rules, and exists to replace the Go operator's, which opens every Secret. */
export function accessOf(node: Node): Record<'account' | 'role' | 'binding', KubeObject> {
  const binding = {
    apiVersion,
    kind: 'RoleBinding',
    metadata: metadataOf(node, '-rolebinding'),
    roleRef: { apiGroup, kind: 'Role', name: `${node.name}-role` },
    subjects: [{ kind: 'ServiceAccount', name: node.name, namespace: node.namespace }],
  };
  return {
    account: { apiVersion: 'v1', kind: 'ServiceAccount', metadata: metadataOf(node) },
    role: { apiVersion, kind: 'Role', metadata: metadataOf(node, '-role') },
    binding,
  };
}
