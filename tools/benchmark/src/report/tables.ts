import { FIGURES, PROFILED, type Result, type Side } from '../measure.ts';
import { plain, ratio, summarize, withSpread, type Summary } from './summary.ts';

type Key = keyof typeof FIGURES;
/** One figure of one side, for the operator and size of a row. */
export type Lookup = (key: Key, side?: Side) => Summary | undefined;
type Columns = Record<string, (of: Lookup) => string>;

export interface Row {
  operator: string;
  size: number;
  of: Lookup;
}

/** A row for each operator and size at which ours or the original has the figure `key`. */
export function rowsWith(results: Result[], key: Key): Row[] {
  return [...Map.groupBy(results, ({ operator, size }) => `${operator} ${size}`).values()]
    .map((group) => ({
      ...(group[0] as Result),
      of: ((wanted, side = 'quintet') =>
        summarize(
          group.filter((each) => each.what === FIGURES[wanted].what && each.side === side),
        )) as Lookup,
    }))
    .filter(({ of }) => of(key) ?? of(key, 'original'))
    .toSorted((a, b) => a.operator.localeCompare(b.operator) || a.size - b.size);
}

const markdown = ([head = [], ...rows]: string[][]): string =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

function table(rows: Row[], columns: Columns): string {
  const cellsOf = ({ of }: Row): string[] => Object.values(columns).map((cell) => cell(of) || '–');
  return markdown([
    ['operator', 'resources', ...Object.keys(columns)],
    ...rows.map((row) => [row.operator, row.size.toLocaleString('en'), ...cellsOf(row)]),
  ]);
}

/** Ours, and after a slash each other side's. */
const beside =
  (key: Key, sides: Side[] = ['quintet', 'original']) =>
  (of: Lookup): string =>
    sides.map((side) => plain(of(key, side)) || '–').join(' / ');

function originalTime(of: Lookup): string {
  const [time, converged] = [of('converge', 'original'), of('converged', 'original')];
  return time?.cut && converged ? `${plain(time)} (${plain(converged)} done)` : withSpread(time);
}

/** A row for each operator, and a column for each kind of work in the profiles whose figures start with `prefix`. */
function profiles(results: Result[], prefix: string, sides: Side[]): string {
  const figures = results.filter(({ what }) => what.startsWith(prefix));
  const parts = [...new Set(figures.map(({ what }) => what))];
  const rows = [...Map.groupBy(figures, ({ operator }) => operator)].map(([operator, own]) => {
    const cell = (part: string, of: Side): string =>
      plain(summarize(own.filter(({ what, side }) => what === part && side === of))) || '–';
    return [operator, ...parts.map((part) => sides.map((side) => cell(part, side)).join(' / '))];
  });
  return markdown([['operator', ...parts.map((part) => part.slice(prefix.length))], ...rows]);
}

/** The figures that only one operator has. */
function others(results: Result[]): string {
  const common = Object.values(FIGURES).map(({ what }) => what);
  const isCommon = (what: string): boolean =>
    common.includes(what) || Object.values(PROFILED).some((prefix) => what.startsWith(prefix));
  const own = results.filter(
    ({ what, size }) => size === 0 || !isCommon(what) || what === FIGURES.mostRequests.what,
  );
  const rows = [...Map.groupBy(own, ({ operator, what }) => `${operator} ${what}`).values()].map((runs) => {
    const { operator, what, unit, limit } = runs[0] as Result;
    return [operator, what, `${withSpread(summarize(runs))} ${unit}`, limit?.toLocaleString('en') ?? ''];
  });
  return markdown([
    ['operator', 'figure', 'value', 'budget'],
    ...rows.toSorted(([a = ''], [b = '']) => a.localeCompare(b)),
  ]);
}

/** Markdown, by the name of its place in the page. */
export function tablesOf(results: Result[]): Record<string, string> {
  const races = rowsWith(results, 'converge');
  const batches = races.filter(({ size }) => size > 1);
  const all: Side[] = ['quintet', 'original', 'floor'];
  return {
    converge: table(races, {
      ours: (of) => withSpread(of('converge')),
      original: originalTime,
      floor: (of) => withSpread(of('converge', 'floor')),
      'original ÷ ours': (of) => ratio(of('converge', 'original'), of('converge')),
      'ours ÷ floor': (of) => ratio(of('converge'), of('converge', 'floor')),
    }),
    requests: table(races, {
      ours: (of) => withSpread(of('requests')),
      original: (of) => withSpread(of('requests', 'original')),
      floor: (of) => withSpread(of('requests', 'floor')),
      'ours ÷ original': (of) => ratio(of('requests'), of('requests', 'original')),
    }),
    cpu: table(batches, {
      'the operator': beside('cpu'),
      'API server and etcd': beside('serverCpu', all),
      harness: beside('harnessCpu', all),
      'all else': beside('foreignCpu', all),
      'RSS then, MiB': beside('rss'),
    }),
    server: profiles(results, PROFILED.server, ['quintet', 'floor']),
    operator: profiles(results, PROFILED.operator, ['quintet']),
    latency: table(rowsWith(results, 'react'), {
      'react, median': beside('react'),
      'react, p99': beside('reactP99'),
      'repair, median': beside('repair'),
      'repair, p99': beside('repairP99'),
      'restart, s': beside('restart'),
      'react after it, p99': beside('restartedP99'),
    }),
    tails: table(rowsWith(results, 'restartedCpu'), {
      'an edit': beside('reactCpu', ['quintet']),
      'the server, for an edit': beside('reactServerCpu', ['quintet']),
      'an edit after a restart': beside('restartedCpu', ['quintet']),
      'a repair after that': beside('repairCpu', ['quintet']),
    }),
    footprint: table(rowsWith(results, 'idleRss'), {
      idle: beside('idleRss'),
      'at rest': beside('restedRss'),
      'with unrelated objects': beside('crowdedRss'),
      peak: beside('peakRss'),
      'peak of a restart': beside('restartedRss'),
      'requests at rest': beside('restRequests'),
      'writes at rest': beside('restWrites'),
      'writes on a restart': beside('restartWrites'),
    }),
    render: table(rowsWith(results, 'render'), { ms: (of) => withSpread(of('render')) }),
    others: others(results),
  };
}
