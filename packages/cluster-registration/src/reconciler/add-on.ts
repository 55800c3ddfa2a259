import { isTerminating } from '@quintet/shared-k8s';
import { ADD_ON } from '../api/names.ts';
import type { Watched } from '../ocm/caches.ts';
import type { AddOn } from '../ocm/kinds.ts';
import { addOn } from '../resources/hub.ts';
import { blocked, type Blocked } from '../verdict.ts';
import type { Bound } from './context.ts';

const FREE_ATTEMPTS = 2;
const FIRST_WAIT_MS = 5000;
const MAX_WAIT_MS = 300_000;

/** Recent creations, by the ManagedCluster's uid. Losing them in a restart costs only a few requests. */
const creations = new Map<string | undefined, { count: number; next: number; forget: NodeJS.Timeout }>();

/** The add-on as it is, or a new one. A hub that keeps deleting it is asked ever less often. */
export async function ensureAddOn(
  { pass, hub, cluster }: Bound,
  { kind, cache }: Watched<AddOn>,
): Promise<AddOn | Blocked> {
  const { name, uid } = cluster.metadata;
  const live = cache.get({ namespace: name, name: ADD_ON });
  const missing = blocked('AddOnMissing', `something on the hub keeps deleting the add-on ${ADD_ON}`);
  const recent = creations.get(uid);
  if (live) return isTerminating(live) ? missing : live;
  if (recent && recent.next > performance.now()) {
    pass.recheckIn(recent.next - performance.now());
    return missing;
  }
  const wanted = addOn(kind, name);
  const created = await hub.create(kind, wanted);
  if (!created) return wanted;
  const count = (recent?.count ?? 0) + 1;
  const waitMs =
    count < FREE_ATTEMPTS ? 0 : Math.min(FIRST_WAIT_MS * 2 ** (count - FREE_ATTEMPTS), MAX_WAIT_MS);
  clearTimeout(recent?.forget);
  const forget = setTimeout(() => creations.delete(uid), waitMs + 60_000).unref();
  creations.set(uid, { count, next: performance.now() + waitMs, forget });
  return created;
}
