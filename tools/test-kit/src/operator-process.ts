import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { NODE_FLAGS } from '@quintet/shared-k8s';
import getPort from 'get-port';
import { OPERATOR_NAMESPACE } from './paths.ts';
import { until } from './until.ts';

export interface ProcessOptions {
  args?: string[];
  env?: Record<string, string>;
}

/** An operator as a process on loopback, started as its image starts it. It dies with this process. */
export class OperatorProcess {
  readonly url: string;
  /** The exit code, or null after a signal. */
  readonly exited: Promise<number | null>;
  /** Standard output and error so far. */
  log = '';
  readonly #child: ChildProcess;

  private constructor(child: ChildProcess, url: string) {
    this.#child = child;
    this.url = url;
    this.exited = once(child, 'close').then(([code]) => code as number | null);
    for (const stream of [child.stdout, child.stderr])
      stream?.on('data', (chunk) => (this.log += String(chunk)));
  }

  /** Resolves once the program's caches have synced. */
  static async start(
    program: string,
    kubeconfig: string,
    { args = [], env }: ProcessOptions = {},
  ): Promise<OperatorProcess> {
    const address = `127.0.0.1:${await getPort({ host: '127.0.0.1' })}`;
    const addresses = [`--metrics-bind-address=${address}`, `--health-probe-bind-address=${address}`];
    const child = spawn(
      'setpriv',
      ['--pdeathsig=KILL', process.execPath, ...NODE_FLAGS, program, ...addresses, ...args],
      {
        env: {
          PATH: process.env['PATH'],
          MALLOC_ARENA_MAX: '1',
          KUBECONFIG: kubeconfig,
          POD_NAMESPACE: OPERATOR_NAMESPACE,
          ...env,
        },
      },
    );
    const started = new OperatorProcess(child, `http://${address}`);
    const isReady = (): Promise<boolean> =>
      fetch(`${started.url}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      );
    await until('the operator to be ready', async () => child.exitCode !== null || (await isReady())).catch(
      () => child.kill('SIGKILL'),
    );
    if (child.exitCode === null && !child.killed) return started;
    await started.exited;
    throw new Error(`the operator did not become ready:\n${started.log}`);
  }

  get pid(): number {
    return this.#child.pid ?? 0;
  }

  async metrics(): Promise<string> {
    return (await fetch(`${this.url}/metrics`)).text();
  }

  /** The sum of the series whose name and labels start with `prefix`. */
  async metric(prefix: string): Promise<number> {
    return sum(await this.metrics(), prefix);
  }

  /** Resolves when no pass runs or waits, and none has started for `quietMs`. */
  async idle(quietMs = 300): Promise<void> {
    let [adds, since] = [-1, 0];
    await until('the operator to be idle', async () => {
      const metrics = await this.metrics();
      const busy = sum(metrics, 'workqueue_depth') + sum(metrics, 'controller_runtime_active_workers') > 0;
      if (busy || adds !== sum(metrics, 'workqueue_adds_total')) since = performance.now();
      adds = sum(metrics, 'workqueue_adds_total');
      return performance.now() - since >= quietMs;
    });
  }

  memory(): ReturnType<typeof memoryOf> {
    return memoryOf(this.pid);
  }

  signal(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> {
    this.signal(signal);
    return this.exited;
  }
}

function sum(metrics: string, prefix: string): number {
  const series = metrics.split('\n').filter((line) => line.startsWith(prefix));
  return series.reduce((total, line) => total + Number(line.slice(line.lastIndexOf(' '))), 0);
}

/** A process's resident memory now, and the most so far. */
export async function memoryOf(pid: number): Promise<{ rssMiB: number; peakMiB: number }> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8');
  const read = (field: string): number =>
    Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(status)?.[1]) / 1024;
  return { rssMiB: read('VmRSS'), peakMiB: read('VmHWM') };
}
