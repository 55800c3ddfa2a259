import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { down, ensembleOf, lineOf, server } from '../test/fixtures.ts';
import { nextStep } from './membership.ts';
import { idsUpTo } from './resources/names.ts';

const healthy = (count) => idsUpTo(count).map((id) => server(id));
const step = (ensemble, size, wanted, changes = {}) =>
  nextStep({
    ensemble,
    size,
    wanted,
    lineOf,
    roster: { founding: false, members: idsUpTo(3).map(lineOf) },
    ...changes,
  });

test('a settled ensemble needs no change', () => {
  expect(step(ensembleOf(healthy(3), 1), 3, 3)).toEqual({ size: 3 });
});

test('growing makes all pods at once, then admits them one at a time as they sync', () => {
  expect(step(ensembleOf(healthy(3), 1), 3, 6)).toEqual({ size: 6 });
  const servers = [...healthy(3), server(4, down), server(5), server(6)];
  expect(step(ensembleOf(servers, 1, [1, 2, 3]), 6, 6)).toEqual({ size: 6, change: { join: lineOf(5) } });
});

test('shrinking removes the highest id, and waits for its pod before the next', () => {
  expect(step(ensembleOf(healthy(3), 3), 3, 1)).toEqual({ size: 2, change: { leave: 3 } });
  expect(step(ensembleOf(healthy(3), 1, [1, 2]), 3, 1)).toEqual({ size: 2 });
  expect(step(ensembleOf(healthy(3), 1, [1, 2]), 2, 1)).toEqual({ size: 2 });
  expect(step(ensembleOf(healthy(2), 1), 2, 1)).toEqual({ size: 1, change: { leave: 2 } });
});

test('a removal waits unless the rest hold a synced majority', () => {
  const blocked = { size: 3, blocked: { reason: 'QuorumAtRisk' } };
  expect(step(ensembleOf([server(1), server(2, down), server(3)], 1), 3, 1)).toMatchObject(blocked);
  const lagging = ensembleOf(healthy(3), 1);
  lagging.leader.syncedVoters = 2;
  expect(step(lagging, 3, 1)).toMatchObject(blocked);
  expect(step(ensembleOf([server(1), server(2), server(3, down)], 1), 3, 1).change).toEqual({ leave: 3 });
});

test('a listed id with no ordinal is removed', () => {
  expect(step(ensembleOf(healthy(3), 1, [1, 2, 3, 7]), 3, 3)).toEqual({ size: 3, change: { leave: 7 } });
});

test('with no quorum the size holds, and a listed member gets its pod back', () => {
  const none = ensembleOf([server(1, { mode: 'waiting' })]);
  expect(step(none, 3, 1)).toMatchObject({ size: 3, blocked: { reason: 'NoQuorum' } });
  expect(step(none, 3, 5)).toMatchObject({ size: 3, blocked: { reason: 'NoQuorum' } });
  expect(step(none, 1, 3)).toEqual({ size: 3 });
});

test('before the first quorum it may grow, but keeps every founder', () => {
  const founding = { roster: { founding: true, members: idsUpTo(3).map(lineOf) } };
  expect(step(ensembleOf([]), 3, 5, founding)).toEqual({ size: 5 });
  expect(step(ensembleOf([]), 5, 1, founding).size).toBe(3);
});

test('the client port moves on followers first, and only while all voters are in step', () => {
  const moved = { lineOf: (id) => ({ ...lineOf(id), clientPort: 2182 }) };
  expect(step(ensembleOf(healthy(3), 1), 3, 3, moved).change).toEqual({ join: moved.lineOf(2) });
  expect(step(ensembleOf([server(1), server(2), server(3, down)], 1), 3, 3, moved).change).toBeUndefined();
});

test('any series of sizes, outages and crashes between steps keeps a quorum possible, and converges', async () => {
  const count = fc.integer({ min: 1, max: 7 });
  const round = fc.record({ wanted: count, outage: fc.subarray(idsUpTo(7)), crash: fc.boolean() });
  const property = fc.property(
    count,
    fc.array(round, { maxLength: 40, size: 'max' }),
    count,
    (start, rounds, end) => {
      let [size, voters] = [start, idsUpTo(start)];
      const calm = Array.from({ length: 30 }, () => ({ wanted: end, outage: [], crash: false }));
      for (const { wanted, outage, crash } of [...rounds, ...calm]) {
        const up = () => voters.filter((id) => !outage.includes(id));
        const hasQuorum = () => up().length > voters.length / 2;
        const had = hasQuorum();
        const servers = idsUpTo(size).map((id) => server(id, outage.includes(id) ? down : {}));
        const roster = { founding: false, members: voters.map(lineOf) };
        const { change, size: next } = step(
          ensembleOf(servers, had ? up()[0] : undefined, voters),
          size,
          wanted,
          { roster },
        );
        if (change)
          voters =
            'join' in change ? [...voters, change.join.id] : voters.filter((id) => id !== change.leave);
        if (!crash) size = next;
        expect(hasQuorum()).toBe(had);
        expect(Math.max(...voters)).toBeLessThanOrEqual(size);
      }
      expect([size, voters.toSorted((a, b) => a - b)]).toEqual([end, idsUpTo(end)]);
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 300 });
});

test("where the image's scripts join their own server, only one that they have left unlisted is added", () => {
  const unlisted = ensembleOf(healthy(4), 1, [1, 2, 3]);
  const members = [...unlisted.leader.members, { ...lineOf(4), role: 'observer' }];
  const observing = { ...unlisted, leader: { ...unlisted.leader, members } };
  const change = (ensemble, quiet) => step(ensemble, 4, 4, { selfJoining: { quiet } }).change;
  expect([change(unlisted, false), change(observing, true)]).toEqual([undefined, undefined]);
  expect(change(unlisted, true)).toEqual({ join: lineOf(4) });
});

test("there, growth stops below a removed member's claim, and is blocked unless that is being deleted", () => {
  const grow = (wanted, going) =>
    step(ensembleOf(healthy(3), 1), 3, wanted, {
      selfJoining: { stale: { id: 5, name: 'data-zk-4', going } },
    });
  expect([grow(4, false), grow(6, true)]).toEqual([{ size: 4 }, { size: 4 }]);
  expect(grow(6, false)).toMatchObject({ size: 4, blocked: { reason: 'StaleVolume' } });
});
