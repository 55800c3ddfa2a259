import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { Failure, messageOf } from '../api/failure.ts';
import type { Resource } from '../api/resource.ts';
import { Children, StaleView } from '../apply/children.ts';
import { isStale } from '../apply/write.ts';
import type { Cluster } from '../cache/cluster.ts';
import { unless } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import type { RuntimeFlags } from '../command/flags.ts';
import { controllerMetrics as metrics } from '../process/metrics.ts';
import { WorkQueue, type Aside } from '../queue/work-queue.ts';
import type { EventRecorder } from '../status/events.ts';
import { writeStatus } from '../status/write.ts';
import type { ControllerDefinition } from './definition.ts';
import { Echoes } from './echoes.ts';
import { advance, type Stage } from './lifecycle.ts';
import { Pass } from './pass.ts';
import { wire, type Caches } from './wiring.ts';

export interface ControllerOptions {
  cluster: Cluster;
  events: EventRecorder;
  log: Logger;
  /** Throws unless this process may write. */
  guard: () => void;
  /** Names the operator and, where it has a selector, its shard. */
  shard: string;
  flags: Pick<
    RuntimeFlags,
    'maxConcurrentReconciles' | 'minRetryDelay' | 'maxRetryDelay' | 'watchLabelSelector'
  >;
}

interface Outcome {
  pass: Pass;
  stage: Stage;
  error?: unknown;
}

/** Half of what the connection carries, so that a resource with thousands of writes ahead holds up no other. */
const IN_FLIGHT_EACH = 16;
const RESULTS = ['success', 'error', 'requeue', 'requeue_after'] as const;

const isBug = (error: unknown): boolean =>
  [TypeError, RangeError, ReferenceError].some((type) => error instanceof type);

/** Runs one kind's passes: takes keys from the queue, bounds and contains each pass, and reports its end. */
export class Controller {
  readonly #definition: ControllerDefinition;
  readonly #options: ControllerOptions;
  readonly #labels: { controller: string };
  readonly #queue: WorkQueue;
  readonly #caches: Caches;
  readonly #echoes = new Echoes();
  /** Finalized resources, which stay in the cache until the watch reports them gone. */
  readonly #released = new WeakSet<Resource>();

  constructor(definition: ControllerDefinition, options: ControllerOptions) {
    const { cluster, shard, flags, log } = options;
    const name = definition.resource.kind.toLowerCase();
    this.#definition = definition;
    this.#options = options;
    this.#labels = { controller: name };
    this.#queue = new WorkQueue({
      name,
      workers: flags.maxConcurrentReconciles,
      minRetryMs: flags.minRetryDelay,
      maxRetryMs: flags.maxRetryDelay,
      work: (key, aside) => this.#work(key, aside),
    });
    this.#caches = wire(definition, this.#queue, {
      cluster,
      shard,
      log,
      echoes: this.#echoes,
      selector: flags.watchLabelSelector,
    });
    metrics.workers.set(this.#labels, flags.maxConcurrentReconciles);
    for (const result of RESULTS) metrics.total.inc({ ...this.#labels, result }, 0);
    for (const zero of [metrics.errors, metrics.terminal, metrics.panics, metrics.timeouts])
      zero.inc(this.#labels, 0);
  }

  start(): void {
    this.#queue.start();
  }

  stop(): Promise<void> {
    return this.#queue.stop();
  }

  async #work(key: string, aside: Aside): Promise<void> {
    const resource = this.#caches.resources.get(key);
    if (!resource || this.#released.has(resource)) return this.#queue.forget(key);
    const observeTime = metrics.time.startTimer(this.#labels);
    metrics.active.inc(this.#labels);
    this.#echoes.begin(key);
    const client = this.#options.cluster.client.telling((object) => this.#echoes.wrote(key, object));
    const outcome = await this.#attempt(resource, client, aside);
    if (outcome.stage === 'released') this.#released.add(resource);
    await this.#publish(client, outcome).catch((error: unknown) => {
      outcome.error = error;
    });
    if (this.#echoes.end(key)) this.#queue.add(key);
    metrics.total.inc({ ...this.#labels, result: this.#schedule(key, outcome) });
    metrics.active.dec(this.#labels);
    observeTime();
  }

  async #attempt(resource: Resource, writer: Client, aside: Aside): Promise<Outcome> {
    const { cluster, shard, guard } = this.#options;
    const { resource: kind, predecessors = [], timeoutMs = 120_000 } = this.#definition;
    const { name, namespace } = resource.metadata;
    const cancel = new AbortController();
    const late = Promise.withResolvers<never>();
    const timer = setTimeout(() => {
      metrics.timeouts.inc(this.#labels);
      late.reject(new Failure('Timeout', `reconciling took more than ${timeoutMs / 1000} s`));
      cancel.abort();
    }, timeoutMs);
    const { signal } = cancel;
    setMaxListeners(0, signal);
    const client = writer.with({ signal, limit: pLimit(IN_FLIGHT_EACH) });
    const { fieldManager } = cluster;
    const { children: caches, resources } = this.#caches;
    const children = new Children(resource, { client, fieldManager, managedBy: shard, predecessors, caches });
    const log = this.#options.log.child({ ...this.#labels, namespace, name });
    const run = async (current: Resource): Promise<Outcome> => {
      const pass = new Pass(kind, current, {
        cluster,
        client,
        children,
        resources,
        signal,
        log,
        aside,
        guard,
      });
      const known = children.lookups;
      try {
        return { pass, stage: await Promise.race([advance(pass, this.#definition), late.promise]) };
      } catch (error) {
        // A child that the cache hid has come to light: decide again, knowing it.
        if (error instanceof StaleView && children.lookups > known) return run(pass.resource);
        return { pass, stage: 'active', error };
      }
    };
    return run(resource).finally(() => clearTimeout(timer));
  }

  async #publish(client: Client, { pass, stage, error }: Outcome): Promise<void> {
    const { events } = this.#options;
    const { resource, report } = pass;
    if (stage !== 'released' && !isStale(error)) {
      if (stage === 'active') report.conclude(resource, error);
      const status = report.statusOf(resource);
      // A paused resource has not acted on its spec, and must not look as if it had.
      if (stage === 'paused') status.observedGeneration = resource.status?.observedGeneration;
      const write = writeStatus(client, this.#definition.resource, resource, status);
      if (!(await unless([404], write))) return;
    }
    await Promise.all(report.notices.map((notice) => events.record(client, resource, notice)));
  }

  #schedule(key: string, { pass, error }: Outcome): (typeof RESULTS)[number] {
    const { recheckMs, log } = pass;
    if (recheckMs !== undefined) this.#queue.addAfter(key, recheckMs, 'low');
    const terminal = error instanceof Failure && error.terminal;
    if (error === undefined || terminal) this.#queue.forget(key);
    else this.#queue.retry(key);

    if (error === undefined) return recheckMs === undefined ? 'success' : 'requeue_after';
    if (isStale(error)) {
      log.debug(messageOf(error));
      return 'requeue';
    }
    metrics.errors.inc(this.#labels);
    if (terminal) metrics.terminal.inc(this.#labels);
    if (isBug(error)) metrics.panics.inc(this.#labels);
    if (error instanceof Failure) log.warn({ reason: error.reason }, error.message);
    else log.error({ err: error }, 'reconcile failed');
    return 'error';
  }
}
