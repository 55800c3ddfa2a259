/** Some time, and the names of the functions that were on the stack, innermost first. */
export interface Sample {
  weight: number;
  stack: string[];
}

/** Named kinds of work. A sample belongs to the first whose pattern matches a function on its stack. */
export type Parts = Record<string, RegExp>;

export const REST = 'all else';

/** The fraction of the samples' weight that each part has. */
export function sharesOf(samples: Sample[], parts: Parts): Record<string, number> {
  const total = samples.reduce((sum, { weight }) => sum + weight, 0);
  const shares = Object.fromEntries([...Object.keys(parts), REST].map((part) => [part, 0]));
  for (const { weight, stack } of samples) {
    const [part = REST] = Object.entries(parts).find(([, is]) => stack.some((name) => is.test(name))) ?? [];
    shares[part] = (shares[part] ?? 0) + weight / total;
  }
  return shares;
}
