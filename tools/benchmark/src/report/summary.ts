import type { Result } from '../measure.ts';

/** The runs of one figure. */
export interface Summary {
  median: number;
  least: number;
  most: number;
  /** The median is only a lower bound, because a run at or below it was cut short. */
  cut: boolean;
}

export function summarize(runs: Pick<Result, 'value' | 'cut'>[]): Summary | undefined {
  if (runs.length === 0) return undefined;
  const values = runs.map(({ value }) => value).toSorted((a, b) => a - b);
  const [lower = 0, upper = 0] = [values[(values.length - 1) >> 1], values[values.length >> 1]];
  const median = (lower + upper) / 2;
  const cut = runs.some((run) => run.cut && run.value <= upper);
  return { median, least: Math.min(...values), most: Math.max(...values), cut };
}

/** Three digits at most: more would be noise. */
export const digits = (value: number): string =>
  value.toLocaleString('en', { maximumSignificantDigits: value < 10 ? 2 : 3 });

export function plain(summary: Summary | undefined): string {
  return summary ? `${summary.cut ? '> ' : ''}${digits(summary.median)}` : '';
}

export function withSpread(summary: Summary | undefined): string {
  if (!summary || digits(summary.least) === digits(summary.most)) return plain(summary);
  return `${plain(summary)} (${digits(summary.least)}–${digits(summary.most)})`;
}

/** Empty where it says nothing: a side is missing, or the divisor is only a lower bound. */
export function ratio(dividend: Summary | undefined, divisor: Summary | undefined): string {
  if (!dividend || !divisor || divisor.cut) return '';
  return `${dividend.cut ? '> ' : ''}${digits(dividend.median / divisor.median)}`;
}
