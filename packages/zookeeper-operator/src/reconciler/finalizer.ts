import { controllerOf, kinds } from '@quintet/shared-k8s';
import { isEphemeral } from '../api/spec.ts';
import type { ClusterPass } from '../api/zookeeper-cluster.ts';

export const FINALIZER = 'cleanUpZookeeperPVC';

interface Storage {
  storageType?: string;
  persistence?: { reclaimPolicy?: string };
}

// Read from the stored spec, so that a fault in some other field never blocks a deletion.
const storageOf = ({ resource }: ClusterPass): Storage => resource.spec ?? {};

export function deletesClaims(pass: ClusterPass): boolean {
  const storage = storageOf(pass);
  return !isEphemeral(storage) && storage.persistence?.reclaimPolicy === 'Delete';
}

export function needsFinalizer(pass: ClusterPass): boolean {
  return deletesClaims(pass) || isEphemeral(storageOf(pass));
}

export function hasFinalizer({ resource }: ClusterPass): boolean {
  return resource.metadata.finalizers?.includes(FINALIZER) ?? false;
}

/** Deletes the claims that this very resource made. It needs no ZooKeeper. */
export async function finalize(pass: ClusterPass): Promise<boolean> {
  const { name, namespace, uid, finalizers } = pass.resource.metadata;
  // With `--cascade=orphan` the pods run on, and need their disks.
  if (!deletesClaims(pass) || finalizers?.includes('orphan')) return true;
  const statefulSet = await pass.client.get(kinds.StatefulSet, { name, namespace });
  if (statefulSet && !controllerOf(statefulSet)) return true;
  // First, or its controller could make a claim for a pending pod after these have been listed.
  if (statefulSet && controllerOf(statefulSet)?.uid === uid)
    await pass.client.delete(kinds.StatefulSet, statefulSet);
  // The name is left out of the selector, where one too long for a label would be an error.
  const claims = await pass.client.list(kinds.PersistentVolumeClaim, {
    namespace,
    labelSelector: `uid=${uid}`,
    metadataOnly: true,
  });
  const ours = claims.filter(({ metadata }) => metadata.labels?.['app'] === name);
  await Promise.all(ours.map((claim) => pass.client.delete(kinds.PersistentVolumeClaim, claim)));
  return true;
}
