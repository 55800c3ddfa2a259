import {
  controllerOf,
  controllerReference,
  Failure,
  MANAGED_LABEL,
  type Kind,
  type KubeObject,
} from '@quintet/shared-k8s';
import type { OrdererPass } from '../api/ibp-orderer.ts';
import { NODE_LABEL } from '../resources/names.ts';

type Owners = NonNullable<KubeObject['metadata']['ownerReferences']>;

export const controlledBy = ({ resource }: OrdererPass): Owners => [controllerReference(resource)];

/** Whether an object is still tied to an earlier resource of this one's name, and so is about to be collected. */
function requireCurrent({ resource }: OrdererPass, live: KubeObject): void {
  const { name, uid } = resource.metadata;
  const controller = controllerOf(live);
  const isEarlier = controller?.kind === resource.kind && controller.name === name && controller.uid !== uid;
  if (isEarlier || live.metadata.deletionTimestamp)
    throw new Failure('AwaitingDeletion', `${live.kind} ${live.metadata.name} is being deleted`);
}

/** Brings an object into the caches, and makes it die with the node or outlive it. Another controller is left alone. */
export async function hold<T extends KubeObject>(
  pass: OrdererPass,
  kind: Kind<T>,
  live: T,
  owned: boolean,
): Promise<T> {
  requireCurrent(pass, live);
  const { name, uid } = pass.resource.metadata;
  const { labels, ownerReferences: before = [], resourceVersion } = live.metadata;
  const others = before.filter((owner) => owner.uid !== uid);
  const wanted = owned && !others.some(({ controller }) => controller);
  const isOwned = others.length < before.length;
  if (labels?.[NODE_LABEL] === name && wanted === isOwned) return live;
  const ownerReferences = [...others, ...(wanted ? controlledBy(pass) : [])];
  return pass.client.patch(kind, live.metadata, {
    metadata: { resourceVersion, labels: { [NODE_LABEL]: name }, ownerReferences },
  });
}

/** The label that brings a child into the runtime's cache, as a child that the runtime has applied has it. */
export const managedLabel = ({ metadata }: KubeObject): Record<string, string | undefined> => ({
  [MANAGED_LABEL]: metadata.labels?.[MANAGED_LABEL],
});

/** Creates a child that is missing. One that exists keeps its content, and is only brought into the cache. */
export async function keep(
  pass: OrdererPass,
  kind: Kind,
  child: KubeObject,
  applied: KubeObject,
): Promise<void> {
  const live = pass.children.cached(kind, child.metadata);
  if (!live) await pass.children.apply(child);
  else if (!live.metadata.labels?.[MANAGED_LABEL])
    await pass.client.patch(kind, live.metadata, { metadata: { labels: managedLabel(applied) } });
}

/** Waits for every task, so that none outlives the pass, and then throws the first error. */
export async function all(tasks: Promise<unknown>[]): Promise<void> {
  const failed = (await Promise.allSettled(tasks)).find((result) => result.status === 'rejected');
  if (failed) throw failed.reason;
}
