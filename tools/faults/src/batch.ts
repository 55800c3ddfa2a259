import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@quintet/shared-k8s';
import { OPERATOR_NAMESPACE, until } from '@quintet/test-kit';
import type { Call } from '@quintet/control-plane';
import type { Run } from './run.ts';
import type { Replica, Stage } from './stage.ts';
import { Tap } from './tap.ts';

const QUIET_MS = 500;
const LULL_LIMIT_MS = 15_000;
const BUSY = /^(workqueue_depth|controller_runtime_active_workers)\{.*\} [1-9]/m;
const PATH = /^\/(?:api|apis\/[^/]+)\/[^/]+\/(?:namespaces\/([^/]+)\/)?([^/?]+)(\/[^?]+)?/;

/** Runs that meet the same fault, each at its own point. They share the operator's process, whose start is dear. */
export class Batch {
  readonly stage: Stage;
  readonly runs: Run[];
  readonly taps: Set<Tap>;
  /** The worst of each measurement. */
  readonly figures = new Map<string, number>();
  /** Takes the write at which a run is to be struck. */
  strike: ((call: Call, run: Run) => unknown) | undefined;
  /** Sees each request first. */
  inspect: ((call: Call) => void) | undefined;
  #wroteAt = 0;

  constructor(stage: Stage, runs: Run[]) {
    this.stage = stage;
    this.runs = runs;
    this.taps = stage.taps;
    stage.proxy.handle = (call) => this.#handle(call);
  }

  get leader(): Replica {
    const [oldest] = this.stage.replicas;
    if (!oldest) throw new Error('no operator runs');
    return oldest;
  }

  fail(problem: string): void {
    for (const { problems } of this.runs) if (!problems.includes(problem)) problems.push(problem);
  }

  measure(name: string, value: number): void {
    this.figures.set(name, Math.max(value, this.figures.get(name) ?? 0));
  }

  /** Runs a task for each run, and notes its failure there. */
  async each(task: (run: Run) => Promise<unknown> | undefined): Promise<void> {
    const healthy = this.runs.filter(({ problems }) => problems.length === 0);
    await Promise.all(
      healthy.map(async (run) => task(run)?.catch((error: unknown) => run.problems.push(messageOf(error)))),
    );
  }

  /** Resolves when each run has been struck, or has ended without reaching its point. */
  async gathered(): Promise<void> {
    await until(
      'the runs to gather',
      () => this.runs.every(({ struck, acted }) => struck || acted),
      Infinity,
    );
  }

  async acted(): Promise<void> {
    await until('the scenarios to end', () => this.runs.every(({ acted }) => acted), Infinity);
  }

  reconnect(): void {
    for (const run of this.runs) run.cutOff = false;
  }

  /** Resolves when the operator has done what it can. It may be retrying in vain, so there is a limit. */
  async lull(): Promise<void> {
    const started = performance.now();
    const { process } = this.leader;
    const isBusy = async (): Promise<boolean> => BUSY.test(await process.metrics());
    const quietFor = (): number => performance.now() - Math.max(started, this.#wroteAt, this.stage.changedAt);
    do await sleep(Math.max(QUIET_MS - quietFor(), 200));
    while (performance.now() - started < LULL_LIMIT_MS && (quietFor() < QUIET_MS || (await isBusy())));
  }

  async #handle(call: Call): Promise<unknown> {
    this.inspect?.(call);
    const { method, url, body } = call;
    const [, namespace, plural = '', name] = PATH.exec(url) ?? [];
    if (method !== 'GET' || namespace) this.#checkReach(call, namespace, plural);
    if (url.includes('watch=true')) return this.#tap(new Tap(call, plural), call);
    const run = this.stage.runOf(namespace ?? '', name ?? '', url, body);
    if (run?.cutOff && method !== 'GET') return call.refuse(503);
    const carriesState = method !== 'GET' && plural !== 'events' && !url.includes('dryRun=');
    if (!run || !carriesState) return call.pass();
    this.#wroteAt = performance.now();
    const isPoint = run.began !== undefined && String(++run.writes) === run.seed.point;
    return isPoint && this.strike ? this.strike(call, run) : call.pass();
  }

  #tap(tap: Tap, { reply }: Call): Promise<void> {
    this.taps.add(tap);
    reply.on('close', () => this.taps.delete(tap));
    return tap.relay();
  }

  /** Holds the operator to docs/trust.md. */
  #checkReach({ method, url }: Call, namespace: string | undefined, plural: string): void {
    const { namespaces = [], kinds = [] } = this.stage.subject.reaches ?? {};
    const allowed = namespace
      ? this.stage.formerNames.has(namespace) ||
        this.stage.runOf(namespace) ||
        [OPERATOR_NAMESPACE, ...namespaces].includes(namespace)
      : kinds.includes(plural);
    if (!allowed) this.fail(`the operator reached beyond its trust boundary: ${method} ${url}`);
  }
}
