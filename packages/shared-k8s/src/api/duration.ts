import * as z from 'zod';

const MILLISECONDS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  ms: 1,
  s: 1e3,
  m: 6e4,
  h: 3.6e6,
};
/** As in Go, which counts nanoseconds in 64 bits. */
const LONGEST_MS = 2 ** 63 / 1e6;
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy;

/** A duration in Go's notation (`1m30s`), read as milliseconds. */
export const duration = z.string().transform((text, context) => {
  const parts = [...text.matchAll(PART)];
  if (text !== '0' && (parts.length === 0 || parts.map(([part]) => part).join('') !== text)) {
    context.addIssue('expected a duration such as 500ms, 30s or 1h30m');
  }
  const ms = parts.reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (MILLISECONDS[unit] ?? 0),
    0,
  );
  if (ms > LONGEST_MS) context.addIssue('expected a duration of at most 292 years');
  return ms;
});
