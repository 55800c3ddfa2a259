import { expect, test } from 'vitest';
import { parseSelector } from './label-selector.ts';

test.each([
  ['app=a, tier==web', true],
  ['app!=a', false],
  ['other!=a,tier', true],
  ['!app', false],
  ['app in (b, a),tier notin (db)', true],
  ['constructor', false],
  ['app in a', undefined],
  ['!app=a', undefined],
  ['app=a,', undefined],
])('%s gives %s', (selector, expected) => {
  expect(parseSelector(selector)?.({ app: 'a', tier: 'web' })).toBe(expected);
});
