const SCALES: Record<string, number> = { '': 1, n: 1e-9, u: 1e-6, m: 1e-3 };
for (const [index, letter] of ['K', 'M', 'G', 'T', 'P', 'E'].entries()) {
  SCALES[letter === 'K' ? 'k' : letter] = 1000 ** (index + 1);
  SCALES[`${letter}i`] = 1024 ** (index + 1);
}

/** The value of a Kubernetes quantity, or NaN. */
export function amountOf(quantity: string | number): number {
  const [, digits, unit = ''] = /^\+?([\d.]+(?:[eE][-+]?\d+)?)([a-zA-Z]{0,2})$/.exec(String(quantity)) ?? [];
  return Number(digits) * (SCALES[unit] ?? Number.NaN);
}
