import type { LimitFunction } from 'p-limit';
import type { Kind, KubeObject, ObjectName } from '../api/objects.ts';
import { ApiError, unless } from './api-error.ts';
import type { Request, Transport } from './transport.ts';

export interface Selection {
  namespace?: string | undefined;
  labelSelector?: string | undefined;
  fieldSelector?: string | undefined;
  /** Asks the server for `metadata` alone. */
  metadataOnly?: boolean | undefined;
}

export interface Page<T> {
  items: T[];
  resourceVersion: string;
}

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

export interface WriteOptions {
  subresource?: string;
  dryRun?: boolean;
}

export interface ClientOptions {
  fieldManager: string;
  /** Cancels every request of this client. */
  signal?: AbortSignal;
  /** Called just before each write; throws to stop it. */
  guard?: () => void;
  /** Its requests go past those that wait for their turn. */
  urgent?: boolean;
  /** Bounds how many of its requests are under way, so that they leave room for other clients'. */
  limit?: LimitFunction;
  /** Told of each object that a write returns. */
  onWrite?: (kind: Kind, object: KubeObject) => void;
  /** Told of each request that is refused or gets no answer. A watch that breaks off later is not one. */
  onFailure?: (error: unknown) => void;
}

const PAGE_SIZE = 500;
const WATCH_SECONDS = 290;
/** Bookmarks come every minute, but not for every kind, so only the server's own timeout is certain. */
const WATCH_IDLE_MS = (WATCH_SECONDS + 5) * 1000;

const metadataAs = (kind: string): string => `application/json;as=${kind};g=meta.k8s.io;v=v1`;
const groupPath = (apiVersion: string): string =>
  `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;

function segment(text: string): string {
  if (/^\.{0,2}$|[/%]/.test(text)) throw new Error(`${JSON.stringify(text)} is not a Kubernetes name`);
  return `/${encodeURIComponent(text)}`;
}

function collectionPath(kind: Kind, namespace: string | undefined): string {
  const scope = kind.namespaced && namespace ? `/namespaces${segment(namespace)}` : '';
  return `${groupPath(kind.apiVersion)}${scope}/${kind.plural}`;
}

function objectPath(kind: Kind, { namespace, name }: ObjectName, subresource?: string): string {
  return collectionPath(kind, namespace) + segment(name) + (subresource ? `/${subresource}` : '');
}

/** Lists leave out `apiVersion` and `kind`, and metadata-only replies give their own. */
function typed<T extends KubeObject>({ apiVersion, kind }: Kind<T>, object: T): T {
  return Object.assign(object, { apiVersion, kind });
}

/** The Kubernetes API, uncached, on plain JSON objects. Refusals are thrown as `ApiError`. */
export class Client {
  readonly #transport: Transport;
  readonly #options: ClientOptions;

  constructor(transport: Transport, options: ClientOptions) {
    this.#transport = transport;
    this.#options = options;
  }

  /** A client on the same connection with other options. */
  with(options: Partial<ClientOptions>): Client {
    return new Client(this.#transport, { ...this.#options, ...options });
  }

  /** A client that also tells `listener` of each object that a write returns. */
  telling(listener: (object: KubeObject) => void): Client {
    return this.with({
      onWrite: (kind, object) => {
        this.#options.onWrite?.(kind, object);
        listener(object);
      },
    });
  }

  /** Any request, for paths that the other methods do not cover, such as `/version`. */
  request<T>(request: Request): Promise<T> {
    const { signal, guard, urgent, limit, onFailure } = this.#options;
    const send = (): Promise<T> => this.#transport.json<T>({ signal, guard, urgent, onFailure, ...request });
    return limit ? limit(send) : send();
  }

  /** Undefined where the server does not serve the kind. */
  async discover(apiVersion: string, kind: string): Promise<Kind | undefined> {
    type Served = { resources: { name: string; kind: string; namespaced: boolean }[] };
    const served = await unless([404], this.request<Served>({ method: 'GET', path: groupPath(apiVersion) }));
    const found = served?.resources.find(
      (resource) => resource.kind === kind && !resource.name.includes('/'),
    );
    return found && { apiVersion, kind, plural: found.name, namespaced: found.namespaced };
  }

  /** Undefined where the object does not exist. */
  get<T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<T | undefined> {
    return unless([404], this.request<T>({ method: 'GET', path: objectPath(kind, name) }));
  }

  async list<T extends KubeObject>(kind: Kind<T>, selection: Selection = {}): Promise<T[]> {
    return (await Array.fromAsync(this.pages(kind, selection))).flatMap((page) => page.items);
  }

  /** One consistent list, a page at a time. */
  async *pages<T extends KubeObject>(kind: Kind<T>, selection: Selection): AsyncGenerator<Page<T>> {
    const { namespace, labelSelector, fieldSelector, metadataOnly } = selection;
    type List = { items: T[] | null; metadata: { resourceVersion: string; continue?: string } };
    let next: string | undefined;
    do {
      const { items, metadata }: List = await this.request<List>({
        method: 'GET',
        path: collectionPath(kind, namespace),
        query: { labelSelector, fieldSelector, limit: PAGE_SIZE, continue: next },
        accept: metadataOnly ? metadataAs('PartialObjectMetadataList') : undefined,
      });
      yield {
        items: (items ?? []).map((item) => typed(kind, item)),
        resourceVersion: metadata.resourceVersion,
      };
      next = metadata.continue;
    } while (next);
  }

  /** Changes after `resourceVersion`, until the server ends the watch. */
  async *watch<T extends KubeObject>(
    kind: Kind<T>,
    { namespace, labelSelector, fieldSelector, metadataOnly }: Selection,
    resourceVersion: string,
  ): AsyncGenerator<WatchEvent<T>> {
    const watch = { watch: 'true', allowWatchBookmarks: 'true', timeoutSeconds: WATCH_SECONDS };
    const request: Request = {
      method: 'GET',
      path: collectionPath(kind, namespace),
      query: { ...watch, resourceVersion, labelSelector, fieldSelector },
      accept: metadataOnly ? metadataAs('PartialObjectMetadata') : undefined,
      signal: this.#options.signal,
      onFailure: this.#options.onFailure,
    };
    for await (const line of this.#transport.lines(request, WATCH_IDLE_MS)) {
      const event = JSON.parse(line) as WatchEvent<T> | { type: 'ERROR'; object: { code: number } };
      if (event.type === 'ERROR') throw new ApiError(event.object.code, event.object);
      typed(kind, event.object);
      yield event;
    }
  }

  create<T extends KubeObject>(kind: Kind<T>, object: T, options: WriteOptions = {}): Promise<T> {
    const path = collectionPath(kind, object.metadata.namespace);
    return this.#write(kind, { method: 'POST', path, body: object }, options);
  }

  /** Replaces an object, provided it still has the `resourceVersion` given. */
  update<T extends KubeObject>(kind: Kind<T>, object: T, options: WriteOptions = {}): Promise<T> {
    const path = objectPath(kind, object.metadata, options.subresource);
    return this.#write(kind, { method: 'PUT', path, body: object }, options);
  }

  /** Posts to a subresource that answers with something other than the object, such as a ServiceAccount's `token`. */
  post<Reply>(kind: Kind, name: ObjectName, subresource: string, body: object): Promise<Reply> {
    return this.request<Reply>({ method: 'POST', path: objectPath(kind, name, subresource), body });
  }

  /** Server-side apply, taking over conflicting fields. A `uid` or `resourceVersion` in it is a precondition. */
  apply<T extends KubeObject>(kind: Kind<T>, object: T, options: WriteOptions = {}): Promise<T> {
    const path = objectPath(kind, object.metadata, options.subresource);
    const contentType = 'application/apply-patch+yaml';
    // An apply refuses unknown fields anyway. `Strict` would only parse it a second time, for repeated keys.
    const query = { force: 'true', fieldValidation: 'Ignore' };
    return this.#write(kind, { method: 'PATCH', path, body: object, contentType, query }, options);
  }

  /** A JSON patch if `patch` is an array, otherwise a merge patch. */
  patch<T extends KubeObject>(
    kind: Kind<T>,
    name: ObjectName,
    patch: object,
    options: WriteOptions = {},
  ): Promise<T> {
    const path = objectPath(kind, name, options.subresource);
    const contentType = `application/${Array.isArray(patch) ? 'json' : 'merge'}-patch+json`;
    return this.#write(kind, { method: 'PATCH', path, body: patch, contentType }, options);
  }

  /**
   * Deletes this very object and never a successor of the same name; with `unchanged`, only at this
   * resource version. One that is already gone counts as deleted.
   */
  async delete(
    kind: Kind,
    { metadata }: KubeObject,
    options: { unchanged?: boolean; propagation?: 'Background' | 'Foreground' | 'Orphan' } = {},
  ): Promise<void> {
    const { uid, resourceVersion } = metadata;
    if (!uid) throw new Error(`cannot delete ${kind.kind} ${metadata.name} without its uid`);
    const body = {
      preconditions: options.unchanged ? { uid, resourceVersion } : { uid },
      propagationPolicy: options.propagation ?? 'Background',
    };
    const request = this.request<KubeObject>({ method: 'DELETE', path: objectPath(kind, metadata), body });
    const reply = await unless(options.unchanged ? [404] : [404, 409], request);
    if (reply?.metadata.deletionTimestamp) this.#options.onWrite?.(kind, reply);
  }

  async #write<T extends KubeObject>(kind: Kind<T>, request: Request, { dryRun }: WriteOptions): Promise<T> {
    const { fieldManager, onWrite } = this.#options;
    const query = {
      fieldValidation: 'Strict',
      ...request.query,
      fieldManager,
      dryRun: dryRun ? 'All' : undefined,
    };
    const object = await this.request<T>({ ...request, query });
    if (!dryRun) onWrite?.(kind, object);
    return object;
  }
}
