import { StaleView, unless, type Kind, type KubeObject } from '@quintet/shared-k8s';
import type { ClusterPass } from '../api/zookeeper-cluster.ts';

export const FENCE_ANNOTATION = 'quintet.dev/fence';

/**
 * Gives an object a new resource version, before a member comes to rely on it as it is. If the user takes a
 * scale-down back, nothing else would change it, and a deposed leader's write that is still in flight would be stored.
 */
export async function fence(pass: ClusterPass, kind: Kind, { metadata }: KubeObject): Promise<void> {
  const { resourceVersion } = metadata;
  const annotations = { [FENCE_ANNOTATION]: resourceVersion };
  const write = pass.client.patch(kind, metadata, { metadata: { resourceVersion, annotations } });
  if (!(await unless([404], write))) throw new StaleView(`${kind.kind} ${metadata.name} is gone`);
}
