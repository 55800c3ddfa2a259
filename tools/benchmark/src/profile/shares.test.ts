import { expect, test } from 'vitest';
import { sharesOf } from './shares.ts';

test('a sample counts once, for the first part that is anywhere on its stack', () => {
  const samples = [
    { weight: 1, stack: ['mark', 'write'] },
    { weight: 2, stack: ['encode', 'write'] },
    { weight: 1, stack: ['poll'] },
  ];
  expect(sharesOf(samples, { collecting: /mark/, writing: /write/, reading: /read/ })).toEqual({
    collecting: 0.25,
    writing: 0.5,
    reading: 0,
    'all else': 0.25,
  });
});
