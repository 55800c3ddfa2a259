// Kubernetes stores 64-bit integers, which a JavaScript number rounds. Those past 2^53 travel as raw JSON.

interface RawInteger {
  rawJSON: string;
}

const raw = JSON as unknown as {
  rawJSON(text: string): RawInteger;
  isRawJSON(value: unknown): value is RawInteger;
};

/** Whether a value is an integer too large for a number. `JSON.stringify` writes its digits exactly. */
export const isLargeInteger = (value: unknown): value is RawInteger => raw.isRawJSON(value);

/** A number where that is exact, otherwise a large integer. Undefined past the signed 64 bits that Kubernetes keeps. */
export function exactInteger(value: bigint): number | RawInteger | undefined {
  if (Number.isSafeInteger(Number(value))) return Number(value);
  return value >= -(2n ** 63n) && value < 2n ** 63n ? raw.rawJSON(String(value)) : undefined;
}

function revive(_key: string, value: unknown, context?: { source?: string }): unknown {
  const digits = typeof value === 'number' && /^-?\d{16,20}$/.exec(context?.source ?? '')?.[0];
  return digits ? (exactInteger(BigInt(digits)) ?? value) : value;
}

/** `JSON.parse`, keeping 64-bit integers exact. */
export function parseJson(text: string): unknown {
  // A reviver makes parsing several times slower.
  return JSON.parse(text, /\d{16}/.test(text) ? revive : undefined);
}
