import { expect, test } from 'vitest';
import { rateLimiter } from './rate-limit.ts';

test('lets a burst through, spaces out the rest, and saves up no more than one burst', () => {
  let time = 0;
  const next = rateLimiter({ perSecond: 10, burst: 3 }, () => time);
  const delays = (count: number) => Array.from({ length: count }, next);
  expect(delays(5)).toEqual([0, 0, 0, 100, 200]);
  time = 300;
  expect(delays(2)).toEqual([0, 100]);
  time = 60_000;
  expect(delays(4)).toEqual([0, 0, 0, 100]);
});
