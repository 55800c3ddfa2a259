import type { Logger } from 'pino';
import { controllerOf, keyOf, type Kind, type KubeObject } from '../api/objects.ts';
import type { Resource } from '../api/resource.ts';
import { MANAGED_LABEL } from '../apply/children.ts';
import type { Cluster } from '../cache/cluster.ts';
import type { Cache } from '../cache/store.ts';
import { resourceCaches } from '../process/metrics.ts';
import type { WorkQueue } from '../queue/work-queue.ts';
import type { ControllerDefinition, Watch } from './definition.ts';
import type { Echoes } from './echoes.ts';

export interface Caches {
  resources: Cache<Resource>;
  children: Map<Kind, Cache<KubeObject>>;
}

interface WiringOptions {
  cluster: Cluster;
  shard: string;
  selector: string | undefined;
  echoes: Echoes;
  log: Logger;
}

/** An edit made while no operator ran goes before the resources that are only looked over. */
const isUnhandled = (resource: Resource | undefined): boolean =>
  resource?.status?.observedGeneration !== resource?.metadata.generation;

/** Starts a controller's watches, and turns their changes into keys on its queue. */
export function wire(
  definition: ControllerDefinition,
  queue: WorkQueue,
  { cluster, shard, selector, echoes, log }: WiringOptions,
): Caches {
  const follow = <T extends KubeObject>(watch: Watch<T>, isOwnKind = false): Cache<T> => {
    const cache = cluster.watch(watch);
    cache.onChange((change) => {
      if (watch.when?.(change) === false) return;
      const keys = [change.before, change.after].flatMap((object) =>
        object ? watch.wakes(object, resources) : [],
      );
      // What a pass has written to its own resource, or where a watch ignores our writes, needs no further pass.
      const mayBeEcho = isOwnKind || watch.when?.({ ...change, origin: 'write' }) === false;
      for (const key of keys) {
        if (mayBeEcho && change.after && echoes.holds(key, change.after)) continue;
        if (change.origin === 'initial') queue.add(key, isUnhandled(resources.get(key)) ? 'normal' : 'low');
        else if (watch.debounceMs) queue.addAfter(key, watch.debounceMs);
        else queue.add(key);
      }
    });
    return cache;
  };

  const { resource, owns = [], watches = [] } = definition;
  const resources: Cache<Resource> = follow(
    {
      kind: resource,
      indexes: definition.indexes,
      labelSelector: selector,
      wakes: ({ metadata }) => [keyOf(metadata)],
    },
    true,
  );
  resourceCaches.set(resource.kind, resources);
  const ownerKeys = (child: KubeObject): string[] => {
    const owner = controllerOf(child);
    const namespace = resource.namespaced ? child.metadata.namespace : undefined;
    return owner?.kind === resource.kind ? [keyOf({ namespace, name: owner.name })] : [];
  };
  const children = owns.map((kind): [Kind, Cache<KubeObject>] => [
    kind,
    follow({
      kind,
      labelSelector: `${MANAGED_LABEL}=${shard}`,
      indexes: { owner: (child) => [controllerOf(child)?.uid ?? ''] },
      wakes: ownerKeys,
      // The pass that wrote a child has the reply already.
      when: ({ origin }) => origin !== 'write',
    }),
  ]);
  for (const watch of watches) follow(watch as Watch);
  definition.triggers?.({ wake: (key) => queue.add(key), resources, cluster, log });
  return { resources, children: new Map(children) };
}
