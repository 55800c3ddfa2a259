import { appendFileSync, existsSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import path from 'node:path';
import { loadParts, PRIVATE_NETWORK } from '@quintet/test-kit';
import { Command, InvalidArgumentError, Option } from 'commander';
import { Bench, type Entrant } from './bench.ts';
import { FIGURES, type Figure, type Result, type Side } from './measure.ts';
import type { Scenario } from './scenario.ts';
import { race } from './suites/compare.ts';
import { footprint } from './suites/footprint.ts';
import { profile } from './suites/profile.ts';
import { render } from './suites/render.ts';
import { shards } from './suites/shards.ts';

interface Options {
  results?: string;
  originals?: string;
  sides: Side[];
  sizes?: number[];
  rounds: number;
  cap: number;
  probes?: number[];
}

const SIDES: Side[] = ['quintet', 'original', 'floor'];

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Expected a whole number above zero.');
  return Number(text);
}

const counts = (text: string): number[] => text.split(',').map(count);

const program = new Command('benchmark')
  .option('--results <file>', 'append each figure to this file as it is measured')
  .option('--originals <folder>', 'the Go operators, each under the name of the operator that replaces it')
  .addOption(new Option('--sides <side...>', 'whom to measure').choices(SIDES).default(SIDES))
  .option('--sizes <counts>', 'numbers of resources, such as 1,100', counts)
  .option('--rounds <count>', 'how often to repeat it all', count, 1)
  .option('--cap <seconds>', "how long compare waits for an original's batch", count, 900)
  .option(
    '--probes <counts>',
    'the sizes at which compare also times an edit, a restart and a repair',
    counts,
  )
  .configureHelp({ showGlobalOptions: true })
  .hook('preAction', () => {
    if (program.opts<Options>().originals && Object.keys(networkInterfaces()).some((name) => name !== 'lo'))
      process.execve?.('/usr/bin/env', ['env', ...PRIVATE_NETWORK, ...process.argv], process.env);
  });

async function record(
  { operator, side }: Entrant,
  size: number,
  figures: AsyncIterable<Figure>,
): Promise<Figure[]> {
  const { results } = program.opts<Options>();
  const all = [];
  console.log(`\n${operator}, ${side}, ${size}`);
  for await (const figure of figures) {
    const { what, unit, cut } = figure;
    const [value, limit] = [
      Number(figure.value.toPrecision(4)),
      side === 'quintet' ? figure.limit : undefined,
    ];
    const isOver = limit !== undefined && (cut === true || !(value <= limit));
    const verdict = limit === undefined ? '' : `${isOver ? 'OVER' : 'within'} ${limit}`;
    console.log(
      `  ${what.padEnd(72)}${`${cut ? '>' : ''}${value}`.padStart(8)} ${unit.padEnd(10)}${verdict}`.trimEnd(),
    );
    if (isOver) process.exitCode = 1;
    const result: Result = { operator, side, size, what, value, unit, limit, cut: cut || undefined };
    if (results) appendFileSync(results, `${JSON.stringify(result)}\n`);
    all.push(figure);
  }
  return all;
}

/** Each chosen side of each operator, round after round. The order of the sides turns with each round. */
async function* entrants(operators: string[], among: Side[]): AsyncGenerator<Entrant> {
  const { originals, sides, rounds } = program.opts<Options>();
  const scenarios = await loadParts<Scenario>(path.join(import.meta.dirname, 'operators'), operators);
  const order = among.filter((side) => sides.includes(side));
  for (let round = 0; round < rounds; round++) {
    for (const [operator, scenario] of scenarios) {
      const original = scenario.original && originals && path.resolve(originals, operator);
      const isThere = (side: Side): boolean => side !== 'original' || existsSync(original ?? '');
      if (originals && !order.every(isThere)) console.log(`\n${operator}: no original to run`);
      yield* order
        .filter(isThere)
        .map((side) => ({ operator, scenario, side, program: side === 'original' ? original : undefined }));
    }
    order.push(...order.splice(0, 1));
  }
}

/** Declares a command that runs `suite` for each entrant. */
function command(
  name: string,
  about: string,
  among: Side[],
  suite: (entrant: Entrant, options: Options) => Promise<unknown>,
): void {
  program
    .command(name, { isDefault: name === 'budgets' })
    .description(about)
    .argument('[operators...]', 'default: all')
    .action(async (operators: string[]) => {
      for await (const entrant of entrants(operators, among)) await suite(entrant, program.opts<Options>());
    });
}

function measure(
  entrant: Entrant,
  size: number,
  suite: (bench: Bench, size: number) => AsyncGenerator<Figure>,
): Promise<unknown> {
  return Bench.run(entrant, (bench) => record(entrant, size, suite(bench, size)));
}

async function extras(entrant: Entrant): Promise<void> {
  const { budget } = entrant.scenario;
  if (budget.extras) await measure(entrant, 0, budget.extras);
}

command(
  'budgets',
  "footprint at each operator's budgeted size, then extras",
  ['quintet'],
  async (entrant) => {
    await measure(entrant, entrant.scenario.budget.size, footprint);
    await extras(entrant);
  },
);

command('extras', 'the figures that only one operator has', ['quintet'], extras);

command(
  'footprint',
  'memory, and requests at rest and on a restart',
  ['quintet', 'original'],
  async (entrant, { sizes = [100] }) => {
    for (const size of sizes) await measure(entrant, size, footprint);
  },
);

command(
  'compare',
  'time, requests and CPU time to converge',
  SIDES,
  (entrant, { sizes = [1, 100], cap, probes = [] }) =>
    Bench.run(entrant, async (bench) => {
      const capMs = entrant.side === 'original' ? cap * 1000 : undefined;
      for (const size of sizes) {
        const figures = await record(
          entrant,
          size,
          race(bench, { size, capMs, probes: probes.includes(size) }),
        );
        // A batch that is still under way would slow the next.
        if (figures.some(({ what, cut }) => cut && what === FIGURES.converge.what)) break;
      }
    }),
);

command(
  'profile',
  'what the CPU time to converge is spent on',
  ['quintet', 'floor'],
  async (entrant, { sizes = [300] }) => {
    for (const size of sizes) await measure(entrant, size, profile);
  },
);

command(
  'render',
  'the time of the render command',
  ['quintet'],
  async (entrant, { sizes = [1, 100, 1000] }) => {
    for (const size of sizes) await record(entrant, size, render(entrant, size));
  },
);

program
  .command('shards')
  .description('two shards of the ZooKeeper operator, and a move between them')
  .action(async () => {
    for await (const entrant of entrants(['zookeeper-operator'], ['quintet']))
      for (const size of program.opts<Options>().sizes ?? [2000]) await measure(entrant, size, shards);
  });

program
  .command('report')
  .description('rewrite the tables and the chart of docs/performance.md')
  .argument('<results>', 'a file that --results wrote')
  .action(async (file: string) => (await import('./report/index.ts')).report(file));

await program.parseAsync();
