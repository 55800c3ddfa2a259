import { isTerminating, kinds, type Cache } from '@quintet/shared-k8s';
import type { HubPass } from '../api/hub-config.ts';
import { LABEL } from '../api/names.ts';
import type { RegisteredCluster } from '../api/registered-cluster.ts';
import { labelOf } from '../objects.ts';
import type { ClusterSet } from '../ocm/kinds.ts';
import type { Visit } from '../ocm/visit.ts';
import { homeOf, place } from '../placement.ts';
import { clusterSet } from '../resources/hub.ts';
import { blocked, type Blocked } from '../verdict.ts';
import { installationOf, namespaces, type Context } from './context.ts';
import { optionsFor, pin, pinOf } from './survey.ts';

const isSelectorSet = (name: string, set: ClusterSet | undefined): boolean =>
  name === 'global' || set?.spec?.clusterSelector?.selectorType === 'LabelSelector';

/** Gives a namespace its set, or says why its clusters cannot have one. `adopt` labels a set that has no owner. */
export async function ensureSet(
  hub: Visit,
  name: string,
  { installation, adopt }: { installation: string; adopt: boolean },
): Promise<Blocked | undefined> {
  if (name === 'default') return undefined;
  const { kind, cache } = hub.caches.sets;
  const set = cache.get(name);
  const conflict = (cause: string): Blocked =>
    blocked('ClusterSetConflict', `ManagedClusterSet ${name} on hub ${hub.session.name} ${cause}`);
  if (isSelectorSet(name, set)) return conflict('selects its clusters by label');
  if ((labelOf(set, LABEL.installation) ?? installation) !== installation) {
    return conflict(`belongs to another installation (label ${LABEL.installation})`);
  }
  const wanted = clusterSet(name, installation);
  if (!set) await hub.create(kind, wanted);
  else if (adopt || labelOf(set, LABEL.namespace) === name)
    await hub.label(kind, set, wanted.metadata.labels ?? {});
  return undefined;
}

/** Deletes this installation's empty sets whose Namespace is gone, or is going and has no cluster left. */
async function sweep(pass: HubPass, hub: Visit, clusters: Cache<RegisteredCluster>): Promise<void> {
  const installation = installationOf(pass);
  const { sets, clusters: managed } = hub.caches;
  const orphans = sets.cache.list().filter((set) => {
    const { name } = set.metadata;
    const namespace = pass.cache(namespaces).get(name);
    const isOurs =
      labelOf(set, LABEL.installation) === installation && labelOf(set, LABEL.namespace) === name;
    return (
      isOurs &&
      (!namespace || isTerminating(namespace)) &&
      !isSelectorSet(name, set) &&
      !isTerminating(set) &&
      managed.cache.find('set', name).length + clusters.find('namespace', name).length === 0
    );
  });
  const remove = async (set: ClusterSet): Promise<void> => {
    const namespace = await pass.client.get(kinds.Namespace, { name: set.metadata.name });
    if (!namespace || isTerminating(namespace)) await hub.delete(sets.kind, set);
  };
  await Promise.all(orphans.map(remove));
}

/** Keeps the sets of one hub: one for each workspace that belongs there, and none for Namespaces that are gone. */
export async function tendSets(
  pass: HubPass,
  hub: Visit,
  context: Context,
  clusters: Cache<RegisteredCluster>,
): Promise<void> {
  const installation = installationOf(pass);
  const workspaces = pass
    .cache(context.workspaces)
    .list()
    .filter((workspace) => !isTerminating(workspace))
    .map(({ metadata }) => metadata.name);
  const tend = async (name: string): Promise<void> => {
    const pinned = pinOf(pass, name);
    if (!pinned) context.hubs.requireSettled();
    const options = pinned ? [] : optionsFor(name, installation, context, clusters);
    const chosen = homeOf(options, pinned) ?? place(options, undefined);
    if (chosen !== hub.session.name) return;
    await pin(pass, name, chosen);
    await ensureSet(hub, name, { installation, adopt: true });
  };
  await Promise.all([sweep(pass, hub, clusters), ...workspaces.map(tend)]);
}
