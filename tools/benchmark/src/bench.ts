import { setTimeout as sleep } from 'node:timers/promises';
import type { AuditEntry } from '@quintet/control-plane';
import type { Resource } from '@quintet/shared-k8s';
import { Admin, startRig } from '@quintet/test-kit';
import { meterCpu, type Cpu } from './cpu.ts';
import { learnFloor, type Floor } from './floor.ts';
import { Lookout } from './lookout.ts';
import { namesOf, within, type Side } from './measure.ts';
import { admitRival, prepareOriginal, startOurs, type Program } from './program.ts';
import type { Play, Scenario, Stage } from './scenario.ts';

export interface Entrant {
  operator: string;
  scenario: Scenario;
  side: Side;
  /** The path of the original, where that is the side. */
  program?: string | undefined;
}

export interface Batch {
  ms: number;
  /** As they were created. */
  resources: Resource[];
  /** How many had converged when the wait ended. */
  converged: number;
  cpu: Cpu;
  /** How many requests the side had made before. */
  earlier: number;
}

const DEFAULT_CAP_MS = 900_000;
const WARM_UP_MS = 180_000;

/** One side on a control plane of its own. It knows the operator only by what the API server shows. */
export class Bench {
  readonly scenario: Scenario;
  readonly stage: Stage;
  readonly play: Play;
  readonly resources: Lookout<Resource>;
  /** Undefined on the floor. */
  program: Program | undefined;
  #launch: () => Program | Promise<Program>;
  #floor: Floor | undefined;
  #batches = 0;

  private constructor(scenario: Scenario, stage: Stage, play: Play) {
    this.scenario = scenario;
    this.stage = stage;
    this.play = play;
    this.resources = new Lookout(stage.world.cluster, { kind: scenario.kind });
    this.#launch = () => startOurs(stage.rig);
  }

  /** Runs `use` on a bench whose side has converged one resource already, so that no figure pays for a first use. */
  static async run(entrant: Entrant, use: (bench: Bench) => Promise<unknown>): Promise<void> {
    const { operator, scenario, side, program } = entrant;
    await using stack = new AsyncDisposableStack();
    const defer = (undo: () => unknown): void => stack.defer(undo as () => Promise<void>);
    const rig = await startRig(operator);
    defer(() => rig.stop());
    const world = new Admin(rig.plane.systemKubeconfig);
    defer(() => world.close());
    const stage = { rig, side, world, rivalKubeconfig: await admitRival(rig), defer };
    const bench = new Bench(scenario, stage, await scenario.prepare(stage));
    if (program && scenario.original)
      bench.#launch = await prepareOriginal(scenario.original, program, stage);
    defer(() => bench.stop());
    await bench.#warmUp();
    await use(bench);
  }

  async start(): Promise<void> {
    this.program = await this.#launch();
  }

  async stop(): Promise<void> {
    await this.program?.stop();
    this.program = undefined;
  }

  /** This side's requests so far, but for watches and Leases. */
  async requests(): Promise<AuditEntry[]> {
    return (await this.stage.rig.plane.audit()).filter(
      ({ user, verb, resource }) => user !== 'admin' && verb !== 'watch' && resource !== 'leases',
    );
  }

  /** Waits until no request has come for `quietMs`, or for `capMs`, since some originals never fall silent. */
  async settle(quietMs = 500, capMs = 15_000): Promise<void> {
    const end = performance.now() + capMs;
    for (let seen = -1, count = 0; seen !== count && performance.now() < end;) {
      seen = (await this.requests()).length;
      await sleep(quietMs);
      count = (await this.requests()).length;
    }
  }

  /** This many new resources, not yet created. */
  draft(size: number): Promise<Resource[]> {
    return this.play.resources(namesOf(`batch${this.#batches++}`, size));
  }

  /** Creates resources at once, and times them until the last has converged. */
  async converge(wanted: Resource[], capMs = DEFAULT_CAP_MS): Promise<Batch> {
    const { world } = this.stage;
    const { kind, isConverged } = this.scenario;
    await world.cluster.synced();
    const earlier = (await this.requests()).length;
    const resources: Resource[] = [];
    let converged = 0;
    const follow = async (manifest: Resource, index: number): Promise<void> => {
      const resource = (resources[index] = await world.client.create(kind, manifest));
      await this.#floor?.(resource);
      await this.resources.when(resource.metadata, isConverged);
      converged++;
    };
    const [cpuSince, started] = [meterCpu(this.program?.pid), performance.now()];
    await within(capMs, Promise.all(wanted.map(follow)), this.program?.ended);
    const ms = performance.now() - started;
    this.program?.ended.throwIfAborted();
    return { ms, resources, converged, cpu: cpuSince(), earlier };
  }

  /** The first resource is there before the operator, since Kraan overlooks a source that no layer uses yet. */
  async #warmUp(): Promise<void> {
    const { kind, isConverged } = this.scenario;
    const [first] = await this.play.resources(namesOf('first', 1));
    const given = await this.stage.world.client.create(kind, first as Resource);
    await this.start();
    const ready = Promise.all([this.resources.when(given.metadata, isConverged), this.play.awaitSetUp?.()]);
    if (!(await within(WARM_UP_MS, ready, this.program?.ended))) {
      this.program?.ended.throwIfAborted();
      throw new Error(`the first resource did not converge: ${JSON.stringify(this.resources.cache.list())}`);
    }
    await this.settle();
    if (this.stage.side !== 'floor') return;
    await this.stop();
    const rival = new Admin(this.stage.rivalKubeconfig);
    this.stage.defer(() => rival.close());
    const lesson = {
      kind,
      given,
      converged: await this.resources.when(given.metadata),
      requests: await this.requests(),
    };
    this.#floor = await learnFloor(rival.client, lesson, this.play);
  }
}
