// Plays the full set for the operators named, or for all. docs/faults.md has the variables.
import { once } from 'node:events';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { batchesOf, plan, shuffled } from './plan.ts';
import { seedText, type Seed } from './run.ts';
import { loadSubjects, Stage, startPlane } from './stage.ts';
import type { Prepare } from './subject.ts';
import { FAULTS, Trial, type Result } from './trial.ts';

const SHOWN_PROBLEMS = 12;

const words = (variable: string): string[] => process.env[variable]?.split(/[\s,]+/).filter(Boolean) ?? [];
const seed = Number(process.env['SEED'] || 1);
if (!Number.isSafeInteger(seed)) throw new Error('SEED must be a whole number');
const replayed = words('REPLAY').map((text): Seed => {
  const [operator = '', scenario = '', fault = '', point] = text.split('/');
  if (!point) throw new Error(`REPLAY takes operator/scenario/fault/point, not ${text}`);
  return { operator, scenario, fault, point };
});

function report({ seed: failed, problems }: Result): void {
  const more = problems.length > SHOWN_PROBLEMS ? [`and ${problems.length - SHOWN_PROBLEMS} more`] : [];
  const lines = [...problems.slice(0, SHOWN_PROBLEMS), ...more];
  console.log(
    `FAILED: make faults REPLAY=${seedText(failed)}\n  ${lines.join('\n').slice(0, 4000).replaceAll('\n', '\n  ')}`,
  );
}

async function seedsFor(trial: Trial): Promise<Seed[]> {
  const own = replayed.filter(({ operator }) => operator === trial.stage.operator);
  await trial.calibrate(own.length > 0 ? [...new Set(own.map(({ scenario }) => scenario))] : undefined);
  const faults = words('FAULTS');
  if (own.length > 0) return own;
  return (await plan(trial, seed)).filter(({ fault }) => faults.length === 0 || faults.includes(fault));
}

async function tryOperator(operator: string, prepare: Prepare): Promise<Result[]> {
  await using stack = new AsyncDisposableStack();
  const plane = stack.adopt(await startPlane(), (each) => each.stop());
  const trial = new Trial(stack.adopt(await Stage.open(operator, prepare, plane), (each) => each.close()));
  trial.patienceMs = Number(process.env['PATIENCE'] || trial.patienceMs / 1000) * 1000;
  const results: Result[] = [];
  const length = ([first]: Seed[]): number => FAULTS[first?.fault ?? '']?.lastsMs ?? 0;
  // Mixed, and the slow faults last, so that a failure shows early.
  for (const batch of shuffled(batchesOf(await seedsFor(trial)), seed).sort(
    (a, b) => length(a) - length(b),
  )) {
    const started = performance.now();
    const played = await trial.play(batch);
    const seconds = ((performance.now() - started) / 1000).toFixed(0);
    console.log(
      `${operator}: ${batch[0]?.fault}, ${played.filter(({ struck }) => struck).length} of ${batch.length} runs disturbed, ${seconds} s`,
    );
    played.filter(({ problems }) => problems.length > 0).forEach(report);
    results.push(...played);
  }
  for (const [name, value] of trial.figures) console.log(`${operator}: ${name}: ${value.toFixed(0)}`);
  return results;
}

const tally = (some: Result[]): { disturbed: number; 'not struck': number; failed: number } => ({
  disturbed: some.filter(({ struck }) => struck).length,
  'not struck': some.filter(({ struck }) => !struck).length,
  failed: some.filter(({ problems }) => problems.length > 0).length,
});

async function tryAll(): Promise<void> {
  const subjects = await loadSubjects([
    ...process.argv.slice(2),
    ...replayed.map(({ operator }) => operator),
  ]);
  // A thread for each, so that one operator's traffic does not slow another's proxy.
  const threads = subjects.keys().map(async (operator) => {
    const worker = new Worker(import.meta.filename, { workerData: operator });
    const [results] = await once(worker, 'message').catch((error: Error) => {
      console.log(`FAILED: ${operator}: ${error.message}`);
      process.exitCode = 1;
      return [[]];
    });
    return results as Result[];
  });
  const results = (await Promise.all(threads)).flat();
  for (const by of ['fault', 'operator'] as const) {
    const groups = [...Map.groupBy(results, (result) => result.seed[by]), ['all', results] as const];
    console.table(Object.fromEntries(groups.map(([name, group]) => [name, tally(group)])));
  }
  if (tally(results).failed > 0 || results.length === 0) process.exitCode = 1;
}

if (isMainThread) await tryAll();
else
  for (const [operator, prepare] of await loadSubjects([workerData as string]))
    parentPort?.postMessage(await tryOperator(operator, prepare));
