import { compareVersions, StaleView, type StatefulSet } from '@quintet/shared-k8s';
import { zookeeperCluster, type ClusterPass } from '../api/zookeeper-cluster.ts';
import { namesImage, splitImage } from '../resources/image.ts';
import { OWNER_VERSION, serverIn } from '../resources/stateful-set.ts';

/** Whether the StatefulSet claims to come from a later copy of the resource than this one. */
export function isAhead(live: StatefulSet | undefined, { resource }: ClusterPass): boolean {
  return compareVersions(live?.metadata.labels?.[OWNER_VERSION], resource.metadata.resourceVersion) > 0;
}

/** Stops a pass on an outdated copy of the resource. A label that is ahead of a current copy came from a restore. */
export async function requireCurrent(pass: ClusterPass, live: StatefulSet | undefined): Promise<void> {
  if (!isAhead(live, pass)) return;
  const { metadata } = pass.resource;
  const stored = await pass.client.get(zookeeperCluster, metadata);
  if (stored?.metadata.resourceVersion !== metadata.resourceVersion)
    throw new StaleView('the resource has changed');
}

/** The operator's only writes to the spec: it pins the default image, and answers a restart request. */
export async function completeSpec(
  pass: ClusterPass,
  live: StatefulSet | undefined,
  defaultImage: string,
): Promise<void> {
  const { spec, resource } = pass;
  const restartTime = `${new Date().toISOString()} (generation ${resource.metadata.generation})`;
  const patch = {
    ...(!namesImage(spec) && { image: splitImage(serverIn(live)?.image ?? defaultImage) }),
    ...(spec.triggerRollingRestart && {
      triggerRollingRestart: false,
      pod: { annotations: { restartTime } },
    }),
  };
  if (Object.keys(patch).length > 0) await pass.patch({ spec: patch });
}
