import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isDue, renewalTime } from './renewal.ts';

const DAY = 86_400_000;

test('a year-long certificate is renewed when the window opens', () => {
  expect(renewalTime({ from: 0, to: 365 * DAY }, 30 * DAY)).toBe(335 * DAY);
});

test('whatever the window, renewal comes after most of the life and before its end', async () => {
  const property = fc.property(
    fc.integer({ min: 1000, max: 1e11 }),
    fc.integer({ min: 1000, max: 1e12 }),
    (to, window) => {
      expect(isDue({ from: 0, to }, window, to / 2)).toBe(false);
      expect(isDue({ from: 0, to }, window, to - 1)).toBe(true);
    },
  );
  await fc.assert(property, { seed: 1 });
});

test('a renewal that brought no later expiry is not repeated for a day', () => {
  expect(renewalTime({ from: 0, to: 365 * DAY, stalledAt: 340 * DAY }, 30 * DAY)).toBe(341 * DAY);
});
