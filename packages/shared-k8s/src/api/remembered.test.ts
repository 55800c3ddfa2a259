import { expect, test, vi } from 'vitest';
import { remembered } from './remembered.ts';

test('the same texts are computed once, and the same letters split otherwise are other texts', () => {
  const compute = vi.fn((first, second) => `${first}|${second}`);
  const join = remembered(compute);
  expect([join('a', 'bc'), join('ab', 'c'), join('a', 'bc')]).toEqual(['a|bc', 'ab|c', 'a|bc']);
  expect(compute).toHaveBeenCalledTimes(2);
});

test('neither a huge text nor a failure is kept', () => {
  const compute = vi.fn((text) => JSON.parse(text));
  const parse = remembered(compute);
  const huge = `[${' '.repeat(1_000_000)}]`;
  expect([parse(huge), parse(huge)]).toEqual([[], []]);
  for (const _ of [1, 2]) expect(() => parse('{')).toThrow(SyntaxError);
  expect(compute).toHaveBeenCalledTimes(4);
});
