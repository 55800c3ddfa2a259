import { messageOf, type KubeObject } from '@quintet/shared-k8s';
import { istio } from '../api/istio.ts';
import { BUILT_IN_KINDS } from '../api/kinds.ts';
import { ownerOf } from './site.ts';
import type { World } from './world.ts';

const FIRST_WAIT_MS = 200;
const RETRY_MS = 5000;

function isOrphan({ istios }: World, object: KubeObject | undefined): boolean {
  const owner = ownerOf(object);
  return !object?.metadata.namespace && owner?.kind === istio.kind && !istios.get(owner.key);
}

async function sweep(world: World): Promise<void> {
  const { site } = world;
  const { client } = site.cluster;
  // Webhooks are first among the kinds.
  for (const kind of BUILT_IN_KINDS.filter(({ namespaced }) => !namespaced)) {
    for (const object of site.cache(kind).list()) {
      if (!isOrphan(world, object) || object.metadata.deletionTimestamp) continue;
      const [namespace, name = ''] = ownerOf(object)?.key.split('/') ?? [];
      if (!(await client.get(istio, { namespace, name })))
        await client.delete(kind, object, { unchanged: true });
    }
  }
}

/**
 * Deletes the cluster-wide objects of Istios that are gone. The finalizer misses them if it is forced off, or if
 * a deposed leader's write lands late, and a webhook with no istiod refuses every pod.
 */
export function sweepOrphans(world: World, log: (cause: string) => void): void {
  let timer: NodeJS.Timeout | undefined;
  const schedule = (delayMs: number): void => {
    timer ??= setTimeout(() => {
      timer = undefined;
      // A standby fails at the write, and so is still trying when it comes to lead.
      sweep(world).catch((error: unknown) => {
        log(messageOf(error));
        schedule(RETRY_MS);
      });
    }, delayMs).unref();
  };
  world.site.onChange(({ after }) => isOrphan(world, after) && schedule(FIRST_WAIT_MS));
  world.istios.onChange(({ after }) => after ?? schedule(FIRST_WAIT_MS));
}
