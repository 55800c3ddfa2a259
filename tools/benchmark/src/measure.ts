/** `floor` is a bare client that sends only what the end state needs. */
export type Side = 'quintet' | 'original' | 'floor';

export interface Figure {
  what: string;
  unit: string;
  value: number;
  /** The wait was cut short, so the true value is larger. */
  cut?: boolean | undefined;
  /** The budget. A value of ours above it fails the run. */
  limit?: number | undefined;
}

/** A figure with the circumstances it was measured in: one line of a results file. */
export interface Result extends Figure {
  operator: string;
  side: Side;
  size: number;
}

/** The figures that every operator has. */
export const FIGURES = {
  converge: { what: 'time to converge', unit: 's' },
  converged: { what: 'converged by then', unit: 'resources' },
  requests: { what: 'requests for each resource', unit: 'requests' },
  mostRequests: { what: 'most requests for one resource', unit: 'requests' },
  cpu: { what: 'CPU time of the operator', unit: 's' },
  serverCpu: { what: 'CPU time of the API server and etcd', unit: 's' },
  harnessCpu: { what: 'CPU time of the harness', unit: 's' },
  foreignCpu: { what: 'CPU time of all else on the machine', unit: 's' },
  react: { what: 'time to react, median', unit: 'ms' },
  reactP99: { what: 'time to react, 99th percentile', unit: 'ms' },
  reactCpu: { what: "the operator's CPU time for one edit", unit: 'ms' },
  reactServerCpu: { what: "the server's CPU time for one edit", unit: 'ms' },
  repair: { what: 'time to repair, median', unit: 'ms' },
  repairP99: { what: 'time to repair, 99th percentile', unit: 'ms' },
  restart: { what: 'time from a restart to serving a change', unit: 's' },
  restartedP99: { what: 'time to react just after a restart, 99th percentile', unit: 'ms' },
  repairCpu: { what: "the operator's CPU time for one repair", unit: 'ms' },
  restartedCpu: { what: "the operator's CPU time for one edit just after a restart", unit: 'ms' },
  idleRss: { what: 'RSS idle', unit: 'MiB' },
  rss: { what: 'RSS once converged', unit: 'MiB' },
  restedRss: { what: 'RSS at rest', unit: 'MiB' },
  peakRss: { what: 'RSS at its peak', unit: 'MiB' },
  crowdedRss: { what: 'RSS after the unrelated objects came', unit: 'MiB' },
  restartedRss: { what: 'RSS at the peak of a restart beside them', unit: 'MiB' },
  restRequests: { what: 'requests at rest', unit: 'requests' },
  restWrites: { what: 'writes at rest', unit: 'requests' },
  restartWrites: { what: 'writes on a restart', unit: 'requests' },
  render: { what: 'time to render', unit: 'ms' },
};

/** How the names of a profile's figures start. The kind of work follows. */
export const PROFILED = {
  server: "the server's CPU time for each resource: ",
  operator: "the operator's CPU time: ",
};

export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

/** Names that sort in the order of their making. */
export const namesOf = (stem: string, count: number): string[] =>
  times(count, (index) => `${stem}-${String(index).padStart(4, '0')}`);

/** How long a task takes, in milliseconds. */
export async function timed(task: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await task();
  return performance.now() - started;
}

/** The value that this fraction of the samples does not exceed. */
export function percentile(samples: number[], fraction: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * fraction) - 1] ?? Number.NaN;
}

/** Whether `task` ends in time, and before `giveUp`. It is not cancelled. */
export async function within(ms: number, task: Promise<unknown>, giveUp?: AbortSignal): Promise<boolean> {
  const late = Promise.withResolvers<boolean>();
  giveUp?.addEventListener('abort', () => late.resolve(false));
  const timer = setTimeout(late.resolve, ms, false);
  return Promise.race([task.then(() => true), late.promise]).finally(() => clearTimeout(timer));
}
