import { queueMetrics } from '../process/metrics.ts';

export interface QueueOptions {
  name: string;
  workers: number;
  /** The first and the longest delay of `retry`. */
  minRetryMs: number;
  maxRetryMs: number;
  /** Handles one key, and must not reject. `aside` frees the worker while it waits on something slow. */
  work: (key: string, aside: Aside) => Promise<void>;
}

export type Aside = <T>(task: () => Promise<T>) => Promise<T>;

/** `low` is for keys with no sign of a change: the first list and periodic checks. */
export type Priority = 'normal' | 'low';

/** Runs keys on a bounded number of workers: each key on one worker at a time, and once for any burst of adds. */
export class WorkQueue {
  readonly #options: QueueOptions;
  readonly #labels: { name: string; controller: string };
  /** When each key was added, in order of arrival. */
  readonly #waiting = { normal: new Map<string, number>(), low: new Map<string, number>() };
  readonly #running = new Map<string, { since: number; done: Promise<void>; again?: Priority }>();
  readonly #timers = new Map<string, { due: number; timer: NodeJS.Timeout }>();
  readonly #failures = new Map<string, number>();
  #busy = 0;
  #hasTurn = false;
  #state: 'new' | 'started' | 'stopped' = 'new';

  constructor(options: QueueOptions) {
    this.#options = options;
    this.#labels = { name: options.name, controller: options.name };
    queueMetrics.gauges.set(options.name, () => ({
      normal: this.#waiting.normal.size,
      low: this.#waiting.low.size,
      running: [...this.#running.values()].map(({ since }) => (performance.now() - since) / 1000),
    }));
  }

  add(key: string, priority: Priority = 'normal'): void {
    const running = this.#running.get(key);
    if (running) {
      if (running.again !== 'normal') running.again = priority;
      return;
    }
    const { normal, low } = this.#waiting;
    if (normal.has(key) || (priority === 'low' && low.has(key))) return;
    this.#waiting[priority].set(key, low.get(key) ?? performance.now());
    if (priority === 'normal') low.delete(key);
    queueMetrics.adds.inc(this.#labels);
    this.#dispatch();
  }

  /** Adds the key after a delay, unless it runs sooner. Of several delays the shortest wins. */
  addAfter(key: string, delayMs: number, priority: Priority = 'normal'): void {
    const due = performance.now() + delayMs;
    if (this.#state === 'stopped' || due >= (this.#timers.get(key)?.due ?? Infinity)) return;
    this.#cancelTimer(key);
    const fire = (): void => {
      this.#timers.delete(key);
      this.add(key, priority);
    };
    // A longer delay would overflow the timer and fire at once.
    this.#timers.set(key, { due, timer: setTimeout(fire, Math.min(delayMs, 2 ** 31 - 1)) });
  }

  /** Adds the key after a delay that doubles with each call, until `forget`. */
  retry(key: string): void {
    const { minRetryMs, maxRetryMs } = this.#options;
    const failures = this.#failures.get(key) ?? 0;
    this.#failures.set(key, failures + 1);
    queueMetrics.retries.inc(this.#labels);
    this.addAfter(key, Math.min(minRetryMs * 2 ** failures, maxRetryMs));
  }

  forget(key: string): void {
    this.#failures.delete(key);
  }

  start(): void {
    if (this.#state === 'new') this.#state = 'started';
    this.#dispatch();
  }

  /** Starts nothing more, and resolves when the running keys have ended. */
  async stop(): Promise<void> {
    this.#state = 'stopped';
    for (const key of this.#timers.keys()) this.#cancelTimer(key);
    await Promise.all([...this.#running.values()].map(({ done }) => done));
  }

  #cancelTimer(key: string): void {
    clearTimeout(this.#timers.get(key)?.timer);
    this.#timers.delete(key);
  }

  /**
   * Starts one key in each turn of the event loop. Events that arrive together then cause one run, and
   * a thousand runs that need no request do not keep a new event, or a health probe, waiting.
   */
  #dispatch(): void {
    if (this.#hasTurn) return;
    this.#hasTurn = true;
    setImmediate(() => {
      this.#hasTurn = false;
      this.#startNext();
    });
  }

  #startNext(): void {
    const { normal, low } = this.#waiting;
    const waiting = normal.size > 0 ? normal : low;
    const [next] = waiting;
    if (!next || this.#state !== 'started' || this.#busy >= this.#options.workers) return;
    const [key, added] = next;
    const since = performance.now();
    waiting.delete(key);
    this.#cancelTimer(key);
    queueMetrics.waited.observe(this.#labels, (since - added) / 1000);
    this.#busy++;
    this.#running.set(key, { since, done: Promise.resolve().then(() => this.#run(key, since)) });
    this.#dispatch();
  }

  async #run(key: string, since: number): Promise<void> {
    let away = 0;
    let ended = false;
    await this.#options.work(key, async (task) => {
      if (away++ === 0 && !ended) this.#busy--;
      this.#dispatch();
      try {
        return await task();
      } finally {
        if (--away === 0 && !ended) this.#busy++;
      }
    });
    ended = true;
    if (away === 0) this.#busy--;
    const again = this.#running.get(key)?.again;
    this.#running.delete(key);
    queueMetrics.worked.observe(this.#labels, (performance.now() - since) / 1000);
    if (again) this.add(key, again);
    this.#dispatch();
  }
}
