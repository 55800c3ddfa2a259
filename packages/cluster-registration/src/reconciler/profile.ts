import {
  controllerOf,
  Failure,
  fingerprint,
  isTerminating,
  keyOf,
  kinds,
  type Cache,
  type Cluster,
  type CustomResourceDefinition,
  type Source,
} from '@quintet/shared-k8s';
import type { Credentials } from '../credentials.ts';
import { isTrue, labelOf } from '../objects.ts';
import {
  clusterProfile,
  clusterProfiles,
  MANAGER,
  MANAGER_LABEL,
  profileStatus,
  providersOf,
  type ClusterProfile,
} from '../resources/cluster-profile.ts';
import { blocked, done, type Verdict } from '../verdict.ts';
import type { Bound } from './context.ts';

const CRD = 'clusterprofiles.multicluster.x-k8s.io';

const definition: Source<CustomResourceDefinition> = {
  kind: kinds.CustomResourceDefinition,
  fieldSelector: `metadata.name=${CRD}`,
};
const ours: Source<ClusterProfile> = { kind: clusterProfiles, labelSelector: `${MANAGER_LABEL}=${MANAGER}` };

function isServed(crd: CustomResourceDefinition | undefined): boolean {
  const version = crd?.spec.versions.find(({ name }) => clusterProfiles.apiVersion.endsWith(`/${name}`));
  return version?.served === true && isTrue(crd, 'Established') && !isTerminating(crd);
}

/** The ClusterProfiles that the operator wrote. They are watched only while their CRD is installed. */
export class Profiles {
  cache: Cache<ClusterProfile> | undefined;

  /** `wake` gets the key of a profile that changed, or nothing when the API comes or goes. */
  track(cluster: Cluster, wake: (key?: string) => void): void {
    cluster.watch(definition).onChange(({ after }) => {
      if (isServed(after) === (this.cache !== undefined)) return;
      cluster.unwatch(ours);
      this.cache = isServed(after) ? cluster.watch(ours) : undefined;
      this.cache?.onChange(({ before, after: now, origin }) => {
        const profile = now ?? before;
        if (profile && origin !== 'write') wake(keyOf(profile.metadata));
      });
      wake();
    });
  }
}

/** `ClusterProfileReady`, or undefined where no profile is wanted. Without `credentials`, its last address stays. */
export async function ensureProfile(
  { pass, cluster }: Bound,
  { cache }: Profiles,
  credentials: Credentials | undefined,
): Promise<Verdict | undefined> {
  const { resource, client } = pass;
  const { name, uid } = resource.metadata;
  const cached = cache?.get(resource.metadata);
  if (!pass.spec.outputs?.clusterProfile) {
    if (cached && controllerOf(cached)?.uid === uid) await client.delete(clusterProfiles, cached);
    return undefined;
  }
  if (!cache) return blocked('APIMissing', `spec.outputs.clusterProfile: the CRD ${CRD} is not installed`);

  const wanted = clusterProfile(resource);
  let live = cached ?? (await client.get(clusterProfiles, resource.metadata));
  if (live && controllerOf(live)?.uid !== uid) {
    throw new Failure('NameConflict', `ClusterProfile ${name} already exists and is not this cluster's`);
  }
  if (!live) live = await client.create(clusterProfiles, wanted);
  else if (labelOf(live, MANAGER_LABEL) !== MANAGER || fingerprint(live.spec) !== fingerprint(wanted.spec)) {
    live = await client.apply(clusterProfiles, wanted);
  }
  const lastAddress = resource.status?.clusterSecretRef ? live.status?.accessProviders : undefined;
  const accessProviders = credentials ? providersOf(credentials) : lastAddress;
  const status = { ...live.status, ...profileStatus(cluster), accessProviders };
  if (fingerprint(status) !== fingerprint(live.status)) {
    const patch = [{ op: 'add', path: '/status', value: status }];
    await client.patch(clusterProfiles, live.metadata, patch, { subresource: 'status' });
  }
  return done('Published', `ClusterProfile ${name} is current`);
}
