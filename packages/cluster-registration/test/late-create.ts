import type { Admin, OperatorProcess } from '@quintet/test-kit';
import { expect, onTestFinished } from 'vitest';
import { LABEL } from '../src/api/names.ts';
import { header } from '../src/objects.ts';
import { managedClusters } from '../src/ocm/kinds.ts';
import { Registration } from './tenant.ts';

/** Repeats the create of a ManagedCluster after its registration has gone, as a deposed leader would. */
export async function expectLateCreateToBeUndone(local: Admin, hub: Admin, operator: OperatorProcess) {
  const registration = await Registration.create(local);
  const name = await registration.cluster();
  const { labels } = (await hub.waitFor(managedClusters, { name })).metadata;
  await registration.delete();
  await expect.poll(() => registration.get()).toBeUndefined();

  const create = (each: string, label = {}, spec = {}) =>
    hub.client.create(managedClusters, {
      ...header(managedClusters, { name: each, labels: { ...labels, ...label } }),
      spec: { hubAcceptsClient: true, ...spec },
    });
  const kept = await Promise.all([
    create('registered-cluster-000000000a', { [LABEL.installation]: 'another' }),
    create(
      'registered-cluster-000000000b',
      {},
      { managedClusterClientConfigs: [{ url: 'https://127.0.0.2' }] },
    ),
  ]);
  for (const cluster of kept) onTestFinished(() => hub.client.delete(managedClusters, cluster));
  // A real hub refuses it for as long as the cluster's namespace is being deleted.
  await expect.poll(() => create(name)).toBeDefined();

  await expect.poll(() => hub.client.get(managedClusters, { name })).toBeUndefined();
  await operator.idle();
  for (const { metadata } of kept)
    expect((await hub.waitFor(managedClusters, metadata)).metadata).not.toHaveProperty('deletionTimestamp');
}
