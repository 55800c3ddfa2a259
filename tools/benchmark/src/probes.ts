import { randomUUID } from 'node:crypto';
import type { KubeObject, Resource } from '@quintet/shared-k8s';
import type { Bench } from './bench.ts';
import { meterCpu } from './cpu.ts';
import { Lookout } from './lookout.ts';
import { FIGURES, percentile, within, type Figure } from './measure.ts';
import { NAMESPACE } from './scenario.ts';

const SAMPLES = 100;
/** A series of samples ends after this long, however few it has. */
const SERIES_MS = 6000;
const RESTART_CAP_MS = 20_000;

interface Sample {
  ms: number;
  cut: boolean;
}

/** With the CPU time that the operator and the server spent for each sample, on whatever they were doing. */
interface Series {
  samples: Sample[];
  cpuMs: number;
  serverCpuMs: number;
}

async function sample(capMs: number, task: () => Promise<unknown>): Promise<Sample> {
  const started = performance.now();
  const cut = !(await within(capMs, task()));
  return { ms: performance.now() - started, cut };
}

function at(samples: Sample[], fraction: number): Pick<Figure, 'value' | 'cut'> {
  const value = percentile(
    samples.map(({ ms }) => ms),
    fraction,
  );
  return { value, cut: samples.some(({ ms, cut }) => cut && ms <= value) };
}

/** Disturbs settled resources one at a time, and times the operator's answer as a watch sees it. */
export class Probes {
  readonly #bench: Bench;
  readonly #resources: Resource[];
  readonly #children: Lookout;

  constructor(bench: Bench, resources: Resource[]) {
    this.#bench = bench;
    this.#resources = resources;
    this.#children = new Lookout(bench.stage.world.cluster, { kind: bench.scenario.child.kind });
  }

  async *all(): AsyncGenerator<Figure> {
    await this.#bench.stage.world.cluster.synced();
    const {
      samples: reactions,
      cpuMs,
      serverCpuMs,
    } = await this.#series((resource) => this.#react(resource));
    yield { ...FIGURES.reactCpu, value: cpuMs };
    yield { ...FIGURES.reactServerCpu, value: serverCpuMs };
    yield { ...FIGURES.react, ...at(reactions, 0.5) };
    yield { ...FIGURES.reactP99, ...at(reactions, 0.99) };
    yield* this.#restart();
    // Last, since an original may never bring the child back.
    yield* this.repairs();
  }

  async *repairs(limit?: number): AsyncGenerator<Figure> {
    await this.#bench.settle(500, SERIES_MS);
    const { samples: repairs, cpuMs } = await this.#series((resource) => this.#repair(resource));
    yield { ...FIGURES.repairCpu, value: cpuMs };
    yield { ...FIGURES.repair, ...at(repairs, 0.5), limit };
    yield { ...FIGURES.repairP99, ...at(repairs, 0.99) };
  }

  /** The edit is made while the operator is down, to the resource that it lists last. */
  async *#restart(): AsyncGenerator<Figure> {
    const bench = this.#bench;
    await bench.stop();
    const { send, shown } = await this.#edit(this.#resources.at(-1) as Resource);
    await send();
    let starting = Promise.resolve();
    const { ms, cut } = await sample(RESTART_CAP_MS, () => {
      starting = bench.start();
      return shown();
    });
    await starting;
    yield { ...FIGURES.restart, value: ms / 1000, cut };
    const { samples, cpuMs } = await this.#series((resource) => this.#react(resource));
    yield { ...FIGURES.restartedCpu, value: cpuMs };
    yield { ...FIGURES.restartedP99, ...at(samples, 0.99) };
  }

  async #series(probe: (resource: Resource) => Promise<Sample>): Promise<Series> {
    const cpuSince = meterCpu(this.#bench.program?.pid);
    const [samples, end] = [[] as Sample[], performance.now() + SERIES_MS];
    while (samples.length < SAMPLES && performance.now() < end) {
      const spread = Math.floor(samples.length * Math.max(1, this.#resources.length / SAMPLES));
      samples.push(await probe(this.#resources[spread % this.#resources.length] as Resource));
    }
    const { cpu, serverCpu } = cpuSince();
    return {
      samples,
      cpuMs: (cpu * 1000) / samples.length,
      serverCpuMs: (serverCpu * 1000) / samples.length,
    };
  }

  #childOf({ metadata }: Resource, check?: (child: KubeObject) => boolean): Promise<KubeObject> {
    const name = this.#bench.scenario.child.nameOf(metadata.name);
    return this.#children.when({ namespace: NAMESPACE, name }, check);
  }

  async #edit(resource: Resource): Promise<Record<'send' | 'shown', () => Promise<unknown>>> {
    const edit = this.#bench.play.edit(resource, await this.#childOf(resource), randomUUID());
    return { send: () => edit.send(), shown: () => this.#childOf(resource, (child) => edit.shows(child)) };
  }

  async #react(resource: Resource): Promise<Sample> {
    const { send, shown } = await this.#edit(resource);
    return sample(SERIES_MS, () => Promise.all([send(), shown()]));
  }

  async #repair(resource: Resource): Promise<Sample> {
    const { stage, scenario } = this.#bench;
    const child = await this.#childOf(resource);
    return sample(SERIES_MS, () =>
      Promise.all([
        stage.world.client.delete(scenario.child.kind, child),
        this.#childOf(resource, ({ metadata }) => metadata.uid !== child.metadata.uid),
      ]),
    );
  }
}
