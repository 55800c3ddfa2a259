import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { compareVersions, keyOf, type Kind, type KubeObject } from '../api/objects.ts';
import { ApiError, hasCode } from '../client/api-error.ts';
import type { Client, Selection, WatchEvent } from '../client/client.ts';
import type { Indexes, Store } from './store.ts';

/** What to watch, and how much of it to keep. */
export interface Source<T extends KubeObject = KubeObject> extends Omit<Selection, 'namespace'> {
  kind: Kind<T>;
  /** Default: the namespaces the operator watches. */
  namespaces?: string[];
  /** Trims an object before it is stored, or discards it with undefined. It must not change its argument. */
  transform?(object: T): T | undefined;
  indexes?: Indexes<T>;
  /** The kind may not be installed. Its cache is then empty, and fills within 30 s of the kind's arrival. */
  optional?: boolean;
}

export interface InformerOptions<T extends KubeObject> {
  client: Client;
  source: Source<T>;
  namespace: string | undefined;
  store: Store<T>;
  /** What is stored of an object. */
  keep: (object: T) => T | undefined;
  log: Logger;
  /** The store has had its first list already, from an earlier informer. */
  resumes: boolean;
}

const MIN_BACKOFF_MS = 200;
const MAX_BACKOFF_MS = 30_000;

/** Whether a selector is certain to match: only `key` and `key=value` terms are understood. */
function surelySelected({ labelSelector, fieldSelector }: Selection, { metadata }: KubeObject): boolean {
  const labels = Object.entries(metadata.labels ?? {}).flatMap(([key, value]) => [key, `${key}=${value}`]);
  return (
    (!fieldSelector || fieldSelector === `metadata.name=${metadata.name}`) &&
    (labelSelector?.split(',') ?? []).every((term) => labels.includes(term))
  );
}

/** The server cannot resume from our version: it is too old, or ahead of a restored server. */
function needsRelist(error: unknown): boolean {
  return (
    hasCode(error, 410) || (error instanceof ApiError && error.message.includes('Too large resource version'))
  );
}

/** Keeps one namespace's part of a store current: list, then watch, and list again where the watch cannot resume. */
export class Informer<T extends KubeObject> {
  readonly #options: InformerOptions<T>;
  readonly #firstList = Promise.withResolvers<void>();
  /** Where the watch stands; undefined while a list is due. */
  #version: string | undefined;
  #synced: boolean;
  /** Versions that our own writes returned and the watch has not yet reached. */
  readonly #ahead = new Map<string, string | undefined>();
  /** Why the last list or watch failed; undefined once one works. */
  error: unknown;

  constructor(options: InformerOptions<T>) {
    this.#options = options;
    this.#synced = options.resumes;
  }

  get synced(): Promise<void> {
    return this.#firstList.promise;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { source, namespace, log } = this.#options;
    let failures = 0;
    while (!signal.aborted) {
      const started = performance.now();
      try {
        await this.#follow();
      } catch (error) {
        if (signal.aborted) return;
        if (source.optional && hasCode(error, 404)) this.#empty();
        else if (needsRelist(error)) this.#version = undefined;
        else log.warn({ kind: source.kind.kind, namespace, err: (this.error = error) }, 'watch failed');
      }
      // A watch that ends at once, however cleanly, must not become a busy loop.
      failures = performance.now() - started > MAX_BACKOFF_MS ? 0 : failures + 1;
      const backoff = failures && Math.min(MIN_BACKOFF_MS * 2 ** (failures - 1), MAX_BACKOFF_MS);
      await sleep(backoff * (0.5 + Math.random() / 2), undefined, { signal }).catch(() => {});
    }
  }

  /** Stores the reply to a write, so that the next pass sees it even if the watch lags. */
  wrote(object: T): void {
    const { source, namespace, store, keep } = this.#options;
    const { metadata } = object;
    if (namespace && metadata.namespace !== namespace) return;
    const key = keyOf(metadata);
    const held = store.get(key);
    const isNews = [this.#version, held?.metadata.resourceVersion].every(
      (known) => compareVersions(metadata.resourceVersion, known) > 0,
    );
    if (!isNews || !(held || surelySelected(source, object))) return;
    this.#ahead.set(key, metadata.resourceVersion);
    store.set(key, keep(object), 'write');
  }

  async #follow(): Promise<void> {
    const { client, source, namespace } = this.#options;
    this.#version ??= await this.#list();
    this.error = undefined;
    for await (const event of client.watch(source.kind, { ...source, namespace }, this.#version)) {
      const { resourceVersion } = event.object.metadata;
      if (compareVersions(resourceVersion, this.#version) < 0) continue;
      this.#version = resourceVersion;
      if (event.type !== 'BOOKMARK') this.#receive(event);
    }
  }

  #receive({ type, object }: WatchEvent<T>): void {
    const { store, keep } = this.#options;
    const key = keyOf(object.metadata);
    const order = compareVersions(object.metadata.resourceVersion, this.#ahead.get(key));
    if (order < 0) return;
    this.#ahead.delete(key);
    if (type === 'DELETED') store.set(key, undefined, 'watch');
    else if (order > 0) store.set(key, keep(object), 'watch');
  }

  #empty(): void {
    this.#version = this.error = undefined;
    this.#ahead.clear();
    this.#replace(new Map(), '');
  }

  async #list(): Promise<string> {
    const { client, source, namespace, keep } = this.#options;
    this.#ahead.clear();
    const listed = new Map<string, T | undefined>();
    let version = '';
    for await (const page of client.pages(source.kind, { ...source, namespace })) {
      version = page.resourceVersion;
      for (const object of page.items) listed.set(keyOf(object.metadata), keep(object));
    }
    this.#replace(listed, version);
    return version;
  }

  #replace(listed: Map<string, T | undefined>, version: string): void {
    const { namespace, store } = this.#options;
    for (const { metadata } of store.list()) {
      const vanished = (!namespace || metadata.namespace === namespace) && !listed.has(keyOf(metadata));
      if (vanished) listed.set(keyOf(metadata), undefined);
    }
    for (const [key, object] of listed) {
      if (compareVersions(this.#ahead.get(key), version) > 0) continue;
      this.#ahead.delete(key);
      if (store.get(key)?.metadata.resourceVersion === object?.metadata.resourceVersion) continue;
      store.set(key, object, this.#synced ? 'watch' : 'initial');
    }
    this.#synced = true;
    this.#firstList.resolve();
  }
}
