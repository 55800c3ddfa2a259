import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, type Client, type Kind, type KubeObject } from '@quintet/shared-k8s';
import { titleOf, type Step } from './view.ts';

/**
 * Tells of every change to a kind, straight from the API server, until `signal` aborts. An informer will not
 * do: it merges changes, and forgets the version of a deletion. Resolves once it has listed. `known` holds
 * what an earlier call has told.
 */
export function follow(
  admin: Client,
  { kind, known }: { kind: Kind; known: Map<string, KubeObject> },
  signal: AbortSignal,
  tell: (step: Step) => void,
): Promise<void> {
  const client = admin.with({ signal });
  const listed = Promise.withResolvers<void>();
  let version: string | undefined;

  function record({ type, object }: Step): void {
    delete object.metadata.managedFields;
    if (type === 'DELETED') known.delete(titleOf(object));
    else known.set(titleOf(object), object);
    tell({ type, object });
  }

  async function list(): Promise<string> {
    const pages = await Array.fromAsync(client.pages(kind, {}));
    const resourceVersion = pages[0]?.resourceVersion ?? '';
    const items = pages.flatMap((page) => page.items);
    for (const object of known.values()) {
      if (items.some(({ metadata }) => metadata.uid === object.metadata.uid)) continue;
      record({ type: 'DELETED', object: { ...object, metadata: { ...object.metadata, resourceVersion } } });
    }
    for (const object of items) {
      const before = known.get(titleOf(object));
      if (before?.metadata.resourceVersion !== object.metadata.resourceVersion)
        record({ type: before ? 'MODIFIED' : 'ADDED', object });
    }
    listed.resolve();
    return resourceVersion;
  }

  async function watch(): Promise<void> {
    version ??= await list();
    for await (const { type, object } of client.watch(kind, {}, version)) {
      version = object.metadata.resourceVersion;
      if (type !== 'BOOKMARK') record({ type, object });
    }
  }

  void (async () => {
    while (!signal.aborted) {
      await watch().catch((error: unknown) => {
        if (hasCode(error, 410)) version = undefined;
        return sleep(500);
      });
    }
  })();
  return listed.promise;
}
