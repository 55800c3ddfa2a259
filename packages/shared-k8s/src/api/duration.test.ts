import { expect, test } from 'vitest';
import { duration } from './duration.ts';

test.each(
  Object.entries({ '0': 0, '0s': 0, '500ms': 500, '1m30s': 90_000, '1.5h': 5_400_000, '5m0s': 300_000 }),
)('%s is %i ms', (text, ms) => expect(duration.parse(text)).toBe(ms));

test.each(['', '5', '-1s', '1d', '1s ', 's', '1m 30s'])('%j is refused', (text) => {
  expect(duration.safeParse(text).error?.issues[0]?.message).toContain('expected a duration');
});
