import { keyOf, type Pass } from '@quintet/shared-k8s';
import type { IstioSpec, IstioStatus } from '../api/istio.ts';
import type { Claims } from '../claims.ts';
import { INJECTION_LABEL } from '../namespaces.ts';
import { REVISION_LABEL, type Plane } from '../plane.ts';
import type { World } from './world.ts';

/** Counts what depends on a control plane, which tells whether it is safe to delete. */
export function reportUsage(
  { report }: Pass<IstioSpec, IstioStatus>,
  world: World,
  plane: Plane,
  claims: Claims,
): void {
  const key = keyOf(plane);
  const namespaces = world.namespaces.list().filter(({ metadata: { labels = {} } }) => {
    const revision = labels[REVISION_LABEL] ?? '';
    if (labels[INJECTION_LABEL] !== undefined)
      return labels[INJECTION_LABEL] === 'enabled' && claims.defaultInjector === key;
    return revision === plane.revision || claims.tags.get(revision) === key;
  });
  const pods = world.sidecars.find('revision', plane.revision);
  const stale = pods.filter(({ metadata }) => metadata.annotations?.['image'] !== plane.images.proxy);
  const inUse = namespaces.length + pods.length > 0;
  report.status({ usage: { namespaces: namespaces.length, pods: pods.length, stalePods: stale.length } });
  report.condition({ type: 'InUse', status: inUse, reason: inUse ? 'Referenced' : 'NotReferenced' });
}
