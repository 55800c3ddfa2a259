import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareVersions, fingerprint } from './objects.ts';

test.each([
  ['100', '99', 1],
  ['100', '100', 0],
  ['100', '101', -1],
  ['9007199254740993', '9007199254740992', 1],
  ['100', undefined, 1],
  ['100', 'x', 1],
  ['y', 'x', 0],
])('resource version %s against %s is %i', (a, b, order) => {
  expect(compareVersions(a, b)).toBe(order);
});

test('a fingerprint ignores the order of keys but not a value', async () => {
  const property = fc.property(fc.dictionary(fc.string(), fc.jsonValue()), (object) => {
    const reversed = Object.fromEntries(Object.entries(object).reverse());
    expect(fingerprint({ object: reversed })).toBe(fingerprint({ object }));
    expect(fingerprint({ object, extra: 0 })).not.toBe(fingerprint({ object }));
  });
  await fc.assert(property, { seed: 1 });
});
