import { isTerminating } from '@quintet/shared-k8s';
import type { LayerPass } from '../api/addons-layer.ts';
import { FINALIZER } from '../api/addons-layer.ts';
import { chainOf } from '../dependencies.ts';
import { pruning, some, type Verdict } from '../verdict.ts';
import { edgesFor } from './gates.ts';
import { Holdings } from './holdings.ts';
import { disown, prune } from './prune.ts';
import { topics } from './watches.ts';
import type { Workshop } from './workshop.ts';

/** `kubectl delete --cascade=orphan` sets it. */
const ORPHAN_FINALIZER = 'orphan';

/** Layers that are deleted together go from the top down. Those in a cycle do not wait for each other. */
function awaitDependants(holdings: Holdings): Verdict | undefined {
  holdings.follow(topics.anyLayer);
  const edges = edgesFor(holdings);
  const above = holdings.shop.watches.layers
    .list()
    .filter((layer) => isTerminating(layer) && layer.metadata.finalizers?.includes(FINALIZER))
    .map(({ metadata }) => metadata.name)
    .filter((name) => chainOf(name, holdings.name, edges) && !chainOf(holdings.name, name, edges));
  if (above.length === 0) return undefined;
  return pruning(
    'AwaitingDependants',
    `waiting for the deletion of the layers that depend on it: ${some(above.toSorted())}`,
  );
}

/** Prunes all that a deleted layer owns, held or not and with a source or not. Undefined once the layer may go. */
export async function finalize(pass: LayerPass, shop: Workshop): Promise<Verdict | undefined> {
  if (pass.resource.metadata.finalizers?.includes(ORPHAN_FINALIZER)) return undefined;
  const holdings = new Holdings(pass, shop);
  await holdings.observeOthers();
  const verdict = await prune(holdings, { lastCheck: () => awaitDependants(holdings) });
  // What is left is still needed, and the garbage collector would take it with the layer.
  if (!verdict) await disown(holdings, holdings.owned());
  return verdict;
}
