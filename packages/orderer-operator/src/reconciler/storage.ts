import { amountOf, ApiError, isStale, kinds, type PersistentVolumeClaim } from '@quintet/shared-k8s';
import { Fault } from '../api/fault.ts';
import { claimOf } from '../resources/claim.ts';
import type { Context } from './context.ts';
import { controlledBy, hold } from './ownership.ts';
import { claims } from './watches.ts';

function refused(error: unknown): never {
  if (!(error instanceof ApiError) || isStale(error)) throw error;
  throw new Fault('InvalidStorage', `spec.storage.orderer: ${error.message}`, { retry: true });
}

/** Creates the ledger's claim, or finds it. Only one that an operator made, under `Delete`, dies with the node. */
export async function provideClaim({ pass, node }: Context): Promise<PersistentVolumeClaim> {
  const wanted = claimOf(node);
  const deletes = node.spec.storage?.orderer?.reclaimPolicy === 'Delete';
  const live =
    pass.cache(claims).get(wanted.metadata) ??
    (await pass.client.get(kinds.PersistentVolumeClaim, wanted.metadata));
  if (live) return hold(pass, kinds.PersistentVolumeClaim, live, deletes && isOperatorMade(live, node.name));
  const metadata = { ...wanted.metadata, ownerReferences: deletes ? controlledBy(pass) : undefined };
  return pass.client.create(kinds.PersistentVolumeClaim, { ...wanted, metadata }).catch(refused);
}

const isOperatorMade = ({ metadata: { labels } }: PersistentVolumeClaim, node: string): boolean =>
  labels?.['app'] === node && labels['creator'] !== undefined;

/** Grows the claim to the spec's size. Throws code 5 for what a claim cannot do. */
export async function resizeClaim({ pass, node }: Context, live: PersistentVolumeClaim): Promise<void> {
  const { size, class: className } = node.spec.storage?.orderer ?? {};
  const has = live.spec?.resources?.requests?.['storage'] ?? 0;
  if (size && amountOf(size) > amountOf(has)) {
    const patch = { spec: { resources: { requests: { storage: size } } } };
    await pass.client.patch(kinds.PersistentVolumeClaim, live.metadata, patch).catch(refused);
  }
  if (!isOperatorMade(live, node.name)) return;
  if (size && amountOf(size) < amountOf(has))
    throw new Fault('InvalidStorage', `spec.storage.orderer.size: a claim cannot shrink from ${has}`);
  if (className && className !== live.spec?.storageClassName)
    throw new Fault(
      'InvalidStorage',
      `spec.storage.orderer.class: the class of ${live.metadata.name} cannot change`,
    );
}
