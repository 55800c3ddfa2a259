import { expect, test } from 'vitest';
import { ratio, summarize, withSpread } from './summary.ts';

const runs = (...values) => summarize(values.map((value) => ({ value: Math.abs(value), cut: value < 0 })));

test('runs are shown as their median and range', () => {
  expect(withSpread(runs(30, 10, 14))).toBe('14 (10–30)');
  expect(withSpread(runs(10, 20))).toBe('15 (10–20)');
  expect(withSpread(runs(1234))).toBe('1,230');
  expect(withSpread(runs())).toBe('');
});

test('a median is a lower bound only if a run that was cut short went into it', () => {
  expect(withSpread(runs(10, 12, -60))).toBe('12 (10–60)');
  expect(withSpread(runs(10, -60))).toBe('> 35 (10–60)');
});

test('a ratio never claims more than was measured', () => {
  expect(ratio(runs(-60), runs(20))).toBe('> 3');
  expect(ratio(runs(60), runs(-20))).toBe('');
  expect(ratio(runs(), runs(20))).toBe('');
});
