// Plays each operator's scenarios over and over against one process, and checks that it does not grow.
import { readdir, readlink } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { Batch } from './batch.ts';
import { Run } from './run.ts';
import { loadSubjects, Stage, startPlane } from './stage.ts';

const MINUTES = Number(process.env['MINUTES'] || 20);
const PACE_MS = Number(process.env['PACE'] || 5) * 1000;
const RUNS_BETWEEN_RESETS = 8;
/** What the last quarter may have over the second. The first is for warming up. */
const ALLOWED = { rssMiB: 8, sockets: 4 };

type Sample = typeof ALLOWED;

async function socketsOf(pid: number): Promise<number> {
  const folder = `/proc/${pid}/fd`;
  const links = (await readdir(folder)).map((fd) => readlink(`${folder}/${fd}`).catch(() => ''));
  return (await Promise.all(links)).filter((link) => link.startsWith('socket:')).length;
}

async function playOnce(stage: Stage, turn: number): Promise<void> {
  const { operator, subject, admin } = stage;
  const scenarios = Object.entries(subject.scenarios);
  const [name = '', scenario] = scenarios[turn % scenarios.length] ?? [];
  const run = new Run(
    { operator, scenario: name, fault: 'calm', point: '' },
    admin.client,
    AbortSignal.timeout(300_000),
  );
  await stage.enter(run);
  await scenario?.given?.(run);
  await scenario?.when(run);
  await stage.leave(run);
}

async function churn(stage: Stage): Promise<Sample[]> {
  const batch = new Batch(stage, []);
  const replica = await stage.start();
  const samples: Sample[] = [];
  for (const end = performance.now() + MINUTES * 60_000; performance.now() < end;) {
    await Promise.all([playOnce(stage, samples.length), sleep(PACE_MS)]);
    const { rssMiB } = await replica.process.memory();
    samples.push({ rssMiB, sockets: await socketsOf(replica.process.pid) });
    if (samples.length % RUNS_BETWEEN_RESETS === 0) for (const tap of batch.taps) tap.reset();
  }
  return samples;
}

function medianOf(samples: Sample[], quarter: number, field: keyof Sample): number {
  const part = samples.slice((samples.length * (quarter - 1)) / 4, (samples.length * quarter) / 4);
  return Math.round(
    part.map((sample) => sample[field]).sort((a, b) => a - b)[part.length >> 1] ?? Number.NaN,
  );
}

await using stack = new AsyncDisposableStack();
const plane = stack.adopt(await startPlane(), (each) => each.stop());
const stages: Stage[] = [];
for (const [operator, prepare] of await loadSubjects(process.argv.slice(2)))
  stages.push(stack.adopt(await Stage.open(operator, prepare, plane), (each) => each.close()));

const rows = stages.map(async (stage) => {
  const samples = await churn(stage).catch((error: Error) => {
    console.log(`FAILED: ${stage.operator}: ${error.message}`);
    return [];
  });
  const quarters = (field: keyof Sample): number[] =>
    [1, 2, 3, 4].map((quarter) => medianOf(samples, quarter, field));
  const flat = (['rssMiB', 'sockets'] as const).every(
    (field) => medianOf(samples, 4, field) <= medianOf(samples, 2, field) + ALLOWED[field],
  );
  if (!flat) process.exitCode = 1;
  const [memory, sockets] = [quarters('rssMiB').join(' '), quarters('sockets').join(' ')];
  return [
    stage.operator,
    { runs: samples.length, 'MiB by quarter': memory, 'sockets by quarter': sockets, flat },
  ] as const;
});
console.table(Object.fromEntries(await Promise.all(rows)));
