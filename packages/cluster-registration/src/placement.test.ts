import { expect, test } from 'vitest';
import { place } from './placement.ts';

const [down, full] = [{ unavailable: 'down' }, { full: true }];

test.each([
  ['the first by name', { a: {}, b: {} }, undefined, 'a'],
  ['the first that is up and has room', { a: down, b: full, c: {} }, undefined, 'c'],
  ['the annotation before the clusters', { a: { holds: 'clusters' }, b: {} }, 'b', 'b'],
  ['the clusters before the set', { a: { holds: 'set' }, b: { holds: 'clusters' } }, undefined, 'b'],
  ['the set before the name', { a: {}, b: { holds: 'set' } }, undefined, 'b'],
  ['no other when its own is full', { a: {}, b: full }, 'b', 'HubFull'],
  [
    'no other when its own is down',
    { a: {}, b: { ...down, holds: 'clusters' } },
    undefined,
    'HubUnavailable',
  ],
  ['no other when its own is unknown', { a: {} }, 'b', 'NoHub'],
  ['none when there is none', {}, undefined, 'NoHub'],
])('a namespace takes %s', (_what, hubs, pinned, expected) => {
  const placed = place(
    Object.entries(hubs).map(([name, hub]) => ({ name, ...hub })),
    pinned,
  );
  expect(placed.reason ?? placed).toBe(expected);
});
