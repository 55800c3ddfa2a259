import { setMaxListeners } from 'node:events';
import { messageOf } from '@quintet/shared-k8s';
import { Batch } from './batch.ts';
import { specFaults } from './chains.ts';
import { calm, processFaults, transportFaults, viewFaults, type Fault } from './faults.ts';
import { leadershipFaults } from './leadership.ts';
import { breaches, differences, outcomeOf, type Outcome } from './outcome.ts';
import { Run, type Seed } from './run.ts';
import type { Stage } from './stage.ts';
import type { Scenario } from './subject.ts';

export const FAULTS = {
  ...processFaults,
  ...viewFaults,
  ...transportFaults,
  ...leadershipFaults,
  ...specFaults,
};

/** What the calm run of a scenario did. */
export interface Baseline {
  writes: number;
  /** The plurals of the watched kinds that changed. */
  kinds: string[];
  outcome: Record<'whole' | 'tuned', Outcome>;
}

export interface Result {
  seed: Seed;
  /** False if the fault had nothing to strike, as when a run needed fewer writes than the calm one. */
  struck: boolean;
  problems: string[];
}

/** Plays runs on a stage, a batch at a time, and judges them against the calm ones. */
export class Trial {
  readonly stage: Stage;
  readonly baselines = new Map<string, Baseline>();
  readonly figures = new Map<string, number>();
  /** How long nothing may change in an unfinished batch, beyond the length of its fault. */
  patienceMs = 60_000;

  constructor(stage: Stage) {
    this.stage = stage;
  }

  /** Makes the calm run of each scenario. Throws if one fails, as nothing could be compared with it. */
  async calibrate(scenarios = Object.keys(this.stage.subject.scenarios)): Promise<void> {
    const { operator, subject } = this.stage;
    const seeds = scenarios.map((scenario) => ({ operator, scenario, fault: 'calm', point: '' }));
    const results = await this.#play(seeds, calm, async (batch) => {
      await batch.lull();
      const watched = this.stage.kinds.filter((kind) =>
        batch.taps.values().some((tap) => tap.plural === kind.plural),
      );
      for (const run of batch.runs) {
        const changed = run.steps.slice(run.began).map(({ object }) => object.kind);
        this.baselines.set(run.seed.scenario, {
          writes: run.writes,
          kinds: watched.filter(({ kind }) => changed.includes(kind)).map(({ plural }) => plural),
          outcome: { whole: outcomeOf(run, subject, false), tuned: outcomeOf(run, subject, true) },
        });
      }
    });
    const problems = results.flatMap(({ seed, problems: found }) =>
      found.map((each) => `${seed.scenario}: ${each}`),
    );
    if (problems.length > 0) throw new Error(`a calm run of ${operator} failed:\n${problems.join('\n')}`);
  }

  /** Plays seeds that have one fault, and for a fault of a watch one kind. */
  play(seeds: Seed[]): Promise<Result[]> {
    const name = seeds[0]?.fault ?? '';
    const fault = FAULTS[name];
    if (!fault)
      throw new Error(`There is no fault named ${name}. Choose from: ${Object.keys(FAULTS).join(', ')}.`);
    const tuned = name in specFaults;
    const { subject } = this.stage;
    const verdicts = new Map<Run, { steps: number; differing: string[] }>();
    // A run that has broken a rule need not be waited for.
    const isOpen = (run: Run): boolean => {
      if (verdicts.get(run)?.steps !== run.steps.length) {
        const calmly = this.baselines.get(run.seed.scenario)?.outcome[tuned ? 'tuned' : 'whole'] ?? new Map();
        verdicts.set(run, {
          steps: run.steps.length,
          differing: differences(calmly, outcomeOf(run, subject, tuned)),
        });
      }
      return (
        Boolean(verdicts.get(run)?.differing.length) &&
        run.problems.length + breaches(run, subject).length === 0
      );
    };
    return this.#play(seeds, fault, async (batch, late) => {
      do await batch.lull();
      while (batch.runs.filter(isOpen).length > 0 && !late.aborted);
      for (const [run, { differing }] of verdicts) run.problems.push(...differing);
    });
  }

  /** Goes on with another bundle. */
  async use(program: string): Promise<void> {
    await this.stage.kill();
    this.stage.program = program;
  }

  #scenarioOf({ seed: { scenario } }: Run): Scenario {
    const { scenarios } = this.stage.subject;
    if (scenarios[scenario]) return scenarios[scenario];
    throw new Error(
      `There is no scenario named ${scenario}. Choose from: ${Object.keys(scenarios).join(', ')}.`,
    );
  }

  /** Aborts when the batch has stopped changing, or goes on changing for five times as long. */
  #patience({ lastsMs = 0 }: Fault): Disposable & { signal: AbortSignal } {
    const late = new AbortController();
    setMaxListeners(0, late.signal);
    const started = performance.now();
    const timer = setInterval(() => {
      const end = Math.min(
        Math.max(started, this.stage.changedAt) + this.patienceMs,
        started + 5 * this.patienceMs,
      );
      if (performance.now() > end + lastsMs) late.abort();
    }, 1000);
    return { signal: late.signal, [Symbol.dispose]: () => clearInterval(timer) };
  }

  async #play(
    seeds: Seed[],
    fault: Fault,
    judge: (batch: Batch, late: AbortSignal) => Promise<void>,
  ): Promise<Result[]> {
    const { stage } = this;
    using patience = this.#patience(fault);
    const late = patience.signal;
    const runs = seeds.map((seed) => new Run(seed, stage.admin.client, late));
    const batch = new Batch(stage, runs);
    const begin = (): void => {
      for (const run of runs) run.began = run.steps.length;
      for (const run of runs) run.acted = run.problems.length > 0;
      void batch.each((run) =>
        this.#scenarioOf(run)
          .when(run)
          .finally(() => (run.acted = true)),
      );
    };
    try {
      if (fault.args) await stage.kill();
      await Promise.all([
        stage.replicas.size > 0 || stage.start(fault.args),
        ...runs.map((run) => stage.enter(run)),
      ]);
      await batch.each((run) => this.#scenarioOf(run).given?.(run));
      await batch.lull();
      await fault.play(batch, begin);
      await batch.acted();
      await judge(batch, late);
      if (await batch.leader.process.metric('controller_runtime_reconcile_panics_total'))
        batch.fail(
          `a pass hit a bug: ${/"(Type|Range|Reference)Error.*/.exec(batch.leader.process.log)?.[0]}`,
        );
    } catch (error) {
      const { process } = stage.replicas.values().next().value ?? {};
      batch.fail(
        `${messageOf(error)}\nthe operator's last words: ${process?.log
          .trim()
          .split('\n')
          .slice(-3)
          .map((line) => line.slice(0, 300))
          .join('\n')}`,
      );
    }
    batch.strike = batch.inspect = undefined;
    if (fault.spends || runs.some(({ problems }) => problems.length > 0)) await stage.kill();
    await Promise.all(runs.map((run) => stage.leave(run)));
    for (const [name, value] of batch.figures)
      this.figures.set(name, Math.max(value, this.figures.get(name) ?? 0));
    return runs.map((run) => {
      const problems = [...breaches(run, stage.subject), ...run.problems];
      return {
        seed: run.seed,
        struck: run.struck,
        problems: problems.length > 0 ? [...run.notes, ...problems] : [],
      };
    });
  }
}
