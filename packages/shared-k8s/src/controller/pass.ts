import type { Logger } from 'pino';
import type { KubeObject } from '../api/objects.ts';
import { parseSpec, type Resource, type ResourceKind } from '../api/resource.ts';
import { StaleView, type Children } from '../apply/children.ts';
import type { Cluster } from '../cache/cluster.ts';
import type { Source } from '../cache/informer.ts';
import type { Cache } from '../cache/store.ts';
import { unless } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import type { Aside } from '../queue/work-queue.ts';
import { clip, conditionOf, type Finding } from '../status/conditions.ts';
import { Report } from '../status/report.ts';
import { writeStatus } from '../status/write.ts';

export interface PassOptions {
  cluster: Cluster;
  client: Client;
  children: Children;
  resources: Cache<Resource>;
  signal: AbortSignal;
  log: Logger;
  aside: Aside;
  guard: () => void;
}

/** One run of a reconciler over one resource. It does not say what woke it, and nothing in it outlives it. */
export class Pass<Spec = unknown, Status = object> {
  /** Uncached. Its requests end with the pass, and its writes stop when leadership is lost. */
  readonly client: Client;
  readonly children: Children;
  /** The cache of this kind. */
  readonly resources: Cache<Resource<Status>>;
  readonly report = new Report<Status>();
  /** Aborts when the pass runs out of time. */
  readonly signal: AbortSignal;
  readonly log: Logger;
  readonly #kind: ResourceKind<Spec, Status>;
  readonly #options: PassOptions;
  #resource: Resource<Status>;
  #spec: Spec | undefined;
  #recheckMs: number | undefined;

  constructor(kind: ResourceKind<Spec, Status>, resource: Resource<Status>, options: PassOptions) {
    this.#kind = kind;
    this.#resource = resource;
    this.#options = options;
    this.client = options.client;
    this.children = options.children;
    this.resources = options.resources as Cache<Resource<Status>>;
    this.signal = options.signal;
    this.log = options.log;
  }

  /** The resource as stored. */
  get resource(): Resource<Status> {
    return this.#resource;
  }

  /** The checked spec, with defaults. Throws `InvalidSpec`. */
  get spec(): Spec {
    return (this.#spec ??= parseSpec(this.#kind.spec, this.#resource.spec));
  }

  get recheckMs(): number | undefined {
    return this.#recheckMs;
  }

  /** The cache of one of the controller's `watches`. */
  cache<T extends KubeObject>(watch: Source<T>): Cache<T> {
    return this.#options.cluster.watch(watch);
  }

  /** Asks for another pass within this time, even if nothing changes or this one fails. */
  recheckIn(ms: number): void {
    this.#recheckMs = Math.min(ms, this.#recheckMs ?? Infinity);
  }

  /** States a condition that should not hold, with a Warning Event if its message is news. */
  warn(finding: Finding & { reason: string; message: string }, eventReason = finding.reason): void {
    if (conditionOf(this.#resource, finding.type)?.message !== clip(finding.message))
      this.report.event('Warning', eventReason, finding.message);
    this.report.condition(finding);
  }

  /** Merge-patches the resource, provided nobody has changed it since this pass read it. That wakes no further pass. */
  async patch(patch: { metadata?: object; spec?: object }): Promise<void> {
    const { metadata } = this.#resource;
    const guarded = { ...patch, metadata: { ...patch.metadata, resourceVersion: metadata.resourceVersion } };
    await this.#replace(this.client.patch(this.#kind, metadata, guarded));
  }

  /** Stores status fields now rather than at the end, for a decision that must survive a crash in the next step. */
  async saveStatus(fields: Partial<Status>): Promise<void> {
    const status = { ...this.#resource.status, ...fields };
    await this.#replace(writeStatus(this.client, this.#kind, this.#resource, status));
  }

  /** Talks to something outside Kubernetes: only while leading, and without holding up other resources. */
  outside<T>(task: () => Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    this.#options.guard();
    return this.#options.aside(task);
  }

  async #replace(write: Promise<Resource<Status>>): Promise<void> {
    const stored = await unless([404], write);
    if (!stored) throw new StaleView('the resource is gone');
    this.#resource = stored;
    this.#spec = undefined;
  }
}
