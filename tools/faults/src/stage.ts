import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import {
  startControlPlane,
  startProxy,
  writeKubeconfig,
  type ControlPlane,
  type Proxy,
} from '@quintet/control-plane';
import { kinds, unless, type Kind, type KubeObject } from '@quintet/shared-k8s';
import {
  Admin,
  bundleOf,
  installChart,
  loadParts,
  OPERATOR_NAMESPACE,
  OperatorProcess,
} from '@quintet/test-kit';
import { Collector } from './collector.ts';
import { follow } from './history.ts';
import type { Run } from './run.ts';
import type { Prepare, Subject } from './subject.ts';
import type { Tap } from './tap.ts';
import type { Step } from './view.ts';

// The Lease is long, so that a busy machine deposes no leader.
const ARGS = [
  '--max-retry-delay=1s',
  '--leader-elect',
  '--leader-election-lease-duration=150s',
  '--leader-election-renew-deadline=120s',
  '--leader-election-retry-period=5s',
];

/**
 * Makes SIGUSR2 freeze the process between two turns of its event loop. A SIGSTOP from outside can fall between the
 * check of the Lease and the send. That write began in time, yet to the proxy it would look begun after the thaw.
 */
const FREEZABLE =
  "--import=data:text/javascript,process.on('SIGUSR2',()=>process.kill(process.pid,'SIGSTOP'))";

export const loadSubjects = (operators: string[]): Promise<Map<string, Prepare>> =>
  loadParts(path.join(import.meta.dirname, 'operators'), operators);

export const startPlane = (): Promise<ControlPlane> =>
  startControlPlane({
    flags: {
      'allow-privileged': true,
      'audit-log-path': '',
      'enable-priority-and-fairness': false,
      // No controller here would lift the protection of a claim.
      'disable-admission-plugins': 'ServiceAccount,StorageObjectInUseProtection',
    },
  });

/** An operator's process, and the token that tells its requests from another's. */
export interface Replica {
  process: OperatorProcess;
  token: string;
  /** Puts a new token into its token file. */
  rotate(): Promise<void>;
}

/** One operator's chart, proxy and stand-ins on a control plane, and the record of what its runs store there. */
export class Stage {
  readonly operator: string;
  readonly plane: ControlPlane;
  readonly admin: Admin;
  readonly proxy: Proxy;
  readonly subject: Subject;
  readonly kinds: Kind[];
  readonly runs = new Set<Run>();
  /** Those of the runs that have left, which the operator may not have noticed yet. */
  readonly formerNames = new Set<string>();
  /** The operator's live processes, oldest first, and their open watches. They may outlast a batch. */
  readonly replicas = new Set<Replica>();
  readonly taps = new Set<Tap>();
  /** The bundle that is started. */
  program: string;
  /** When a run's object last changed, or a process started. Infinite while one is starting. */
  changedAt = 0;
  readonly #collector: Collector;
  readonly #histories: { kind: Kind; known: Map<string, KubeObject> }[];
  #following = new AbortController();

  private constructor(operator: string, parts: Pick<Stage, 'plane' | 'admin' | 'proxy' | 'subject'>) {
    this.operator = operator;
    ({ plane: this.plane, admin: this.admin, proxy: this.proxy, subject: this.subject } = parts);
    this.program = bundleOf(operator);
    this.kinds = [kinds.Namespace, ...parts.subject.kinds];
    this.#collector = new Collector(this.kinds);
    this.#histories = this.kinds.map((kind) => ({ kind, known: new Map() }));
  }

  /** Several stages can share a control plane, unless one restarts its API server. */
  static async open(operator: string, prepare: Prepare, plane: ControlPlane): Promise<Stage> {
    const admin = new Admin(plane.systemKubeconfig);
    const [proxy] = await Promise.all([startProxy(plane), installChart(admin, operator)]);
    const start = (): Promise<OperatorProcess> => OperatorProcess.start(bundleOf(operator), plane.kubeconfig);
    const subject = await prepare({ plane, admin, proxyUrl: proxy.url, start });
    const stage = new Stage(operator, { plane, admin, proxy, subject });
    await stage.#follow();
    return stage;
  }

  /** Resolves once the record is current again: the order of changes that it missed could not be told. */
  async restartApiServer(): Promise<void> {
    this.#following.abort();
    await this.plane.restartApiServer();
    await this.#follow();
  }

  /** The run that one of these texts names, tried in order. */
  runOf(...texts: (string | Buffer)[]): Run | undefined {
    return texts
      .values()
      .map((text) => this.runs.values().find(({ names }) => names.some((name) => text.includes(name))))
      .find(Boolean);
  }

  /** Starts the operator behind the proxy, with the rights that its chart grants. */
  async start(args: string[] = []): Promise<Replica> {
    const { operator, subject, plane } = this;
    const kubeconfig = path.join(plane.dir, randomUUID());
    const tokenFile = `${kubeconfig}.token`;
    const issue = async (): Promise<string> => {
      const account = { namespace: OPERATOR_NAMESPACE, name: operator };
      type Issued = { status: { token: string } };
      const { status } = await this.admin.client.post<Issued>(kinds.ServiceAccount, account, 'token', {});
      await writeFile(tokenFile, status.token);
      return status.token;
    };
    this.changedAt = Infinity;
    const token = await issue();
    await writeKubeconfig(kubeconfig, { url: this.proxy.url, ca: plane.ca, tokenFile });
    const process = await OperatorProcess.start(this.program, kubeconfig, {
      args: [...ARGS, ...(subject.args ?? []), ...args],
      // The folder goes with the control plane, also after a kill.
      env: {
        TMPDIR: plane.dir,
        NODE_COMPILE_CACHE: path.join(plane.dir, 'code'),
        NODE_OPTIONS: FREEZABLE,
        ...subject.env,
      },
    }).finally(() => (this.changedAt = performance.now()));
    const replica = { process, token, rotate: async () => void (replica.token = await issue()) };
    this.replicas.add(replica);
    return replica;
  }

  /** Sends a signal after which a process may end, and returns its exit. */
  end(replica: Replica, signal: NodeJS.Signals): Promise<number | null> {
    this.replicas.delete(replica);
    return replica.process.stop(signal);
  }

  /** Kills every process, and frees the Lease so that the next need not wait for it to run out. */
  async kill(): Promise<void> {
    await Promise.all(this.replicas.values().map((replica) => this.end(replica, 'SIGKILL')));
    const lease = { namespace: OPERATOR_NAMESPACE, name: `quintet-${this.operator}` };
    await unless([404], this.admin.client.patch(kinds.Lease, lease, { spec: { holderIdentity: '' } }));
  }

  async enter(run: Run): Promise<void> {
    this.runs.add(run);
    await run.create(kinds.Namespace, run.id);
  }

  async leave(run: Run): Promise<void> {
    run.cutOff = run.over = true;
    await this.#collector.clear(
      run,
      this.subject.tuned.map(({ kind }) => kind),
    );
    await Promise.all(run.closers.map((close) => close()));
    this.runs.delete(run);
    for (const name of run.names) this.formerNames.add(name);
  }

  async close(): Promise<void> {
    await this.kill();
    this.#following.abort();
    this.proxy.close();
    await Promise.all([this.subject.close?.(), this.admin.close()]);
  }

  async #follow(): Promise<void> {
    const { signal } = (this.#following = new AbortController());
    setMaxListeners(0, signal);
    await Promise.all(
      this.#histories.map((history) =>
        follow(this.admin.client, history, signal, (step) => this.#record(step)),
      ),
    );
  }

  #record(step: Step): void {
    const { namespace = '', name } = step.object.metadata;
    const run = this.runOf(namespace, name);
    if (!run || run.over) return;
    this.changedAt = Math.max(this.changedAt, performance.now());
    run.record(step);
    void Promise.allSettled([this.#collector.react(run, step), this.subject.react?.(run, step)]);
  }
}
