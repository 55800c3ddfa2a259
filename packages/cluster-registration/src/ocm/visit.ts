import {
  ApiError,
  Failure,
  fingerprint,
  hasCode,
  hasDrifted,
  isTerminating,
  keyOf,
  StaleView,
  unless,
  type Client,
  type Kind,
  type KubeObject,
  type Pass,
} from '@quintet/shared-k8s';
import { ANNOTATION } from '../api/names.ts';
import { annotationOf } from '../objects.ts';
import type { HubCaches, Watched } from './caches.ts';
import type { Session } from './session.ts';

export type Visitor = Pick<Pass, 'resource' | 'outside' | 'signal'>;
type Name = Parameters<Client['get']>[1];

/** One pass's dealings with one hub. No request holds a worker, so a slow hub delays only its own clusters. */
export class Visit {
  readonly session: Session;
  readonly caches: HubCaches;
  readonly #pass: Visitor;
  readonly #client: Client;
  #admitted = false;

  constructor(pass: Visitor, session: Session) {
    this.session = session;
    this.caches = session.caches;
    this.#pass = pass;
    this.#client = session.client.with({
      signal: pass.signal,
      onFailure: (error) => {
        // Watches stay open to a hub that has frozen or has revoked the credentials.
        if (
          hasCode(error, 401) ||
          (error instanceof Error && 'code' in error && !(error instanceof ApiError))
        ) {
          session.end(error);
        }
      },
    });
  }

  async call<T>(request: (client: Client) => Promise<T>): Promise<T> {
    const { name, ended, crowd } = this.session;
    this.#admitted ||= crowd.admits(keyOf(this.#pass.resource.metadata));
    if (!this.#admitted) throw new StaleView(`hub ${name} is busy`);
    return this.#pass.outside(() =>
      crowd.count(request(this.#client)).catch((error: unknown) => {
        if (!ended.aborted) throw error;
        if (ended.reason !== error) throw new StaleView(`the connection to hub ${name} was closed`);
        throw new Failure('HubUnavailable', `a request to hub ${name} failed`, { cause: error });
      }),
    );
  }

  /** Past the cache. */
  read<T extends KubeObject>(kind: Kind<T>, name: Name): Promise<T | undefined> {
    return this.call((client) => client.get(kind, name));
  }

  /** Undefined if the name is taken. */
  create<T extends KubeObject>(kind: Kind<T>, object: T): Promise<T | undefined> {
    return this.call((client) => unless([409], client.create(kind, object)));
  }

  /** Sets labels on this very version of an object, with no request if it has them. */
  async label(kind: Kind, { metadata }: KubeObject, labels: Record<string, string>): Promise<void> {
    if (Object.entries(labels).every(([key, value]) => metadata.labels?.[key] === value)) return;
    const { resourceVersion } = metadata;
    await this.call((client) => client.patch(kind, metadata, { metadata: { resourceVersion, labels } }));
  }

  /** Applies an object, with no request if it is as wanted or on its way out. Others' fields stay. */
  async ensure<T extends KubeObject>({ kind, cache }: Watched<T>, object: T): Promise<T> {
    const hash = fingerprint(object);
    const annotations = { ...object.metadata.annotations, [ANNOTATION.applied]: hash };
    const wanted = { ...object, metadata: { ...object.metadata, annotations } };
    const live = cache.get(object.metadata);
    const current = live && annotationOf(live, ANNOTATION.applied) === hash && !hasDrifted(wanted, live);
    return live && (current || isTerminating(live))
      ? live
      : this.call((client) => client.apply(kind, wanted));
  }

  /** Asks for this very object's deletion, unless that has been done. */
  async delete(kind: Kind, object: KubeObject | undefined): Promise<void> {
    if (object && !isTerminating(object)) await this.call((client) => client.delete(kind, object));
  }

  /** The object, or undefined once a live read confirms that there is none. */
  async find<T extends KubeObject>({ kind, cache }: Watched<T>, name: Name): Promise<T | undefined> {
    return cache.get(name) ?? this.read(kind, name);
  }

  /** Deletes an object. True once a live read shows that uid gone; otherwise its watch will tell. */
  async remove({ kind, cache }: Watched, object: KubeObject | undefined): Promise<boolean> {
    if (!object) return true;
    await this.delete(kind, object);
    const { metadata } = object;
    const lingers = (now: KubeObject | undefined): boolean => now?.metadata.uid === metadata.uid;
    const cached = cache.get(metadata);
    return !(lingers(cached) && isTerminating(cached)) && !lingers(await this.read(kind, metadata));
  }
}
