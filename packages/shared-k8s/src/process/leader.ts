import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { kinds, type Lease } from '../api/kinds.ts';
import type { Cluster } from '../cache/cluster.ts';
import type { Cache } from '../cache/store.ts';
import { hasCode } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import { leaderMetrics } from './metrics.ts';

export interface LeaderOptions {
  name: string;
  namespace: string;
  /** How long a standby waits after the last renewal it saw. */
  leaseMs: number;
  /** How long after its last renewal the leader may still write. Shorter than `leaseMs`. */
  renewDeadlineMs: number;
  retryMs: number;
  log: Logger;
}

/** Leases take six fraction digits. */
const microTime = (): string => new Date().toISOString().replace('Z', '000Z');

/** Leader election on a Lease. All deadlines run on this process's monotonic clock, so clock skew is harmless. */
export class LeaderElection {
  readonly #options: LeaderOptions;
  readonly #client: Client;
  readonly #cache: Cache<Lease>;
  readonly #identity = `${hostname()}_${randomUUID()}`;
  #changedAt = performance.now();
  #changed = new AbortController();
  #held: Lease | undefined;
  #deadline = 0;

  constructor(cluster: Cluster, options: LeaderOptions) {
    const { name, namespace } = options;
    this.#options = options;
    // A claim and a release are made without the Lease, but a renewal is a leader's write like any other.
    const guard = (): void => this.#held && this.assertLeading();
    // A renewal that waited behind a burst of writes would cost a busy leader its Lease.
    this.#client = cluster.client.with({ guard, urgent: true });
    this.#cache = cluster.watch({
      kind: kinds.Lease,
      namespaces: [namespace],
      fieldSelector: `metadata.name=${name}`,
    });
    this.#cache.onChange(() => {
      this.#changedAt = performance.now();
      this.#changed.abort();
    });
    leaderMetrics.leading.set({ name }, 0);
  }

  /** Throws unless this process may write now. It holds even after the process was frozen. */
  assertLeading(): void {
    if (performance.now() >= this.#deadline) throw new Error('this process does not hold the Lease');
  }

  /** Resolves once this process leads, to whether it had to wait. Call it after the cluster's caches have synced. */
  async acquire(signal: AbortSignal): Promise<boolean> {
    const { name, retryMs, log } = this.#options;
    let waited = false;
    while (!this.#held) {
      signal.throwIfAborted();
      this.#changed = new AbortController();
      const woken = AbortSignal.any([signal, this.#changed.signal]);
      await this.#claim().catch((error: unknown) => {
        if (!hasCode(error, 409)) log.warn({ err: error }, 'could not take the Lease');
      });
      waited ||= !this.#held;
      if (!this.#held) await sleep(retryMs, undefined, { signal: woken }).catch(() => {});
    }
    leaderMetrics.leading.set({ name }, 1);
    log.info({ lease: name }, 'leading');
    return waited;
  }

  /** Renews until `signal` aborts, then frees the Lease for a standby. Rejects if leadership is lost first. */
  async hold(signal: AbortSignal): Promise<void> {
    const { name, retryMs, log } = this.#options;
    try {
      while (await sleep(retryMs, true, { signal }).catch(() => false)) {
        await this.#renew().catch((error: unknown) => log.warn({ err: error }, 'could not renew the Lease'));
        this.assertLeading();
      }
      const lease = this.#held;
      this.#held = undefined;
      this.#deadline = 0;
      await this.#write(lease, { holderIdentity: '' }).catch((error: unknown) =>
        log.warn({ err: error }, 'could not release the Lease'),
      );
    } finally {
      this.#deadline = 0;
      leaderMetrics.leading.set({ name }, 0);
    }
  }

  async #claim(): Promise<void> {
    const lease = this.#cache.get(this.#options);
    const { holderIdentity, leaseDurationSeconds = 0, leaseTransitions = -1 } = lease?.spec ?? {};
    const expired = performance.now() - this.#changedAt > leaseDurationSeconds * 1000;
    if (holderIdentity && holderIdentity !== this.#identity && !expired) return;
    await this.#extend(lease, { acquireTime: microTime(), leaseTransitions: leaseTransitions + 1 });
  }

  async #renew(): Promise<void> {
    try {
      await this.#extend(this.#held, {});
    } catch (error) {
      if (!hasCode(error, 404, 409)) throw error;
      // Someone edited the Lease, or an earlier renewal was stored though its reply was lost.
      leaderMetrics.slowPath.inc({ name: this.#options.name });
      const lease = await this.#timed().get(kinds.Lease, this.#options);
      if (lease && lease.spec?.holderIdentity !== this.#identity) this.#deadline = 0;
      else await this.#extend(lease, {});
    }
  }

  async #extend(lease: Lease | undefined, spec: Lease['spec']): Promise<void> {
    const { leaseMs, renewDeadlineMs } = this.#options;
    const sent = performance.now();
    const term = { holderIdentity: this.#identity, leaseDurationSeconds: Math.ceil(leaseMs / 1000) };
    this.#held = await this.#write(lease, { ...spec, ...term, renewTime: microTime() });
    this.#deadline = sent + renewDeadlineMs;
  }

  #write(lease: Lease | undefined, spec: Lease['spec']): Promise<Lease> {
    const { name, namespace } = this.#options;
    const { apiVersion, kind } = kinds.Lease;
    if (!lease)
      return this.#timed().create(kinds.Lease, {
        apiVersion,
        kind,
        metadata: { name, namespace },
        spec,
      });
    const { resourceVersion } = lease.metadata;
    return this.#timed().patch(kinds.Lease, lease.metadata, { metadata: { resourceVersion }, spec });
  }

  /** One stalled request must leave time for another before the deadline. */
  #timed(): Client {
    return this.#client.with({ signal: AbortSignal.timeout(Math.ceil(this.#options.renewDeadlineMs / 2)) });
  }
}
