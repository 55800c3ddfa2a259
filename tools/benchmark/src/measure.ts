export interface Measurement {
  what: string;
  value: number;
  unit: string;
  /** The budget. A value above it fails the run. */
  limit?: number;
}

/** One operator's benchmark. It starts and stops all it needs. */
export type Benchmark = () => AsyncGenerator<Measurement>;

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
