import { chmod, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Cluster, kinds, type PersistentVolume, type PersistentVolumeClaim } from '@quintet/shared-k8s';
import { VOLUMES } from '../layout.ts';
import { keepInStep } from './keep-in-step.ts';

const PROVISIONER = 'quintet.local/folder';
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';

const StorageClass = {
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  plural: 'storageclasses',
  namespaced: false,
};

const standard = {
  apiVersion: StorageClass.apiVersion,
  kind: StorageClass.kind,
  metadata: { name: 'standard', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  provisioner: PROVISIONER,
};

/** Adds the default StorageClass, gives each of its claims a folder, and removes the folder after the claim. */
export async function provisionVolumes(cluster: Cluster): Promise<void> {
  const { client } = cluster;
  const volumes = cluster.watch({ kind: kinds.PersistentVolume });

  keepInStep(cluster.watch({ kind: kinds.PersistentVolumeClaim }), async (claim) => {
    const { metadata, spec } = claim;
    // The controller manager names the provisioner once it has found no existing volume that fits.
    const ours = metadata.annotations?.['volume.kubernetes.io/storage-provisioner'] === PROVISIONER;
    const name = `pvc-${metadata.uid}`;
    if (!ours || spec?.volumeName || metadata.deletionTimestamp || volumes.get(name)) return;
    await mkdir(join(VOLUMES, name), { recursive: true });
    // kubelet does not apply fsGroup to a hostPath.
    await chmod(join(VOLUMES, name), 0o777);
    await client.apply(kinds.PersistentVolume, volumeFor(claim, name));
  });

  keepInStep(volumes, async (volume) => {
    const { metadata, spec, status } = volume;
    const ours = metadata.annotations?.[PROVISIONED_BY] === PROVISIONER;
    if (!ours || status?.phase !== 'Released' || spec?.persistentVolumeReclaimPolicy !== 'Delete') return;
    await rm(join(VOLUMES, metadata.name), { recursive: true, force: true });
    if (!metadata.deletionTimestamp) await client.delete(kinds.PersistentVolume, volume);
  });

  await client.apply(StorageClass, standard);
}

function volumeFor({ metadata, spec }: PersistentVolumeClaim, name: string): PersistentVolume {
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name, annotations: { [PROVISIONED_BY]: PROVISIONER } },
    spec: {
      claimRef: { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
      storageClassName: spec?.storageClassName,
      accessModes: spec?.accessModes,
      capacity: spec?.resources?.requests,
      persistentVolumeReclaimPolicy: 'Delete',
      hostPath: { path: join(VOLUMES, name), type: 'Directory' },
    },
  };
}
