import { Failure, kinds, type Client, type Kind, type KubeObject, type Source } from '@quintet/shared-k8s';
import type { HubSpec, ImportMode } from '../api/hub-config.ts';
import { slim } from '../objects.ts';
import {
  accountVersions,
  addOnVersions,
  clusterSets,
  managedClusters,
  works,
  type Account,
  type AddOn,
} from './kinds.ts';

/** The groups that mark multicluster engine, which writes import Secrets. */
const ENGINE_GROUPS = ['multicluster.openshift.io', 'config.open-cluster-management.io'];

/** What differs from hub to hub. */
export interface Served {
  mode: ImportMode;
  addOn: Kind<AddOn> | undefined;
  account: Kind<Account> | undefined;
}

/** A change to one of these may change what `discover` finds. */
export const definitions: Source = {
  kind: kinds.CustomResourceDefinition,
  metadataOnly: true,
  transform: (crd) =>
    /\.(open-cluster-management|multicluster\.openshift)\.io$/.test(crd.metadata.name)
      ? slim(crd)
      : undefined,
};

/** Throws `APIMissing` for a server that is no hub. */
export async function discover(client: Client, importMode: HubSpec['importMode']): Promise<Served> {
  const firstServed = async <T extends KubeObject>(
    versions: readonly Kind<T>[],
  ): Promise<Kind<T> | undefined> => {
    for (const kind of versions) if (await client.discover(kind.apiVersion, kind.kind)) return kind;
    return undefined;
  };
  const required: Kind[] = [managedClusters, clusterSets, works];
  const [{ groups }, addOn, account, found] = await Promise.all([
    client.request<{ groups: { name: string }[] }>({ method: 'GET', path: '/apis' }),
    firstServed(addOnVersions),
    firstServed(accountVersions),
    Promise.all(required.map((kind) => firstServed([kind]))),
  ]);
  const missing = required.find((kind) => !found.includes(kind));
  if (missing)
    throw new Failure('APIMissing', `the hub does not serve ${missing.kind} ${missing.apiVersion}`);
  const detected = groups.some(({ name }) => ENGINE_GROUPS.includes(name)) ? 'ImportSecret' : 'Clusteradm';
  return { mode: importMode === 'Auto' ? detected : importMode, addOn, account };
}
