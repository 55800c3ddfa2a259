import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { chainOf, stagesOf, unmetPart } from './dependencies.ts';

const NAMES = 'abcdef'.split('');
const graphs = fc.record(
  Object.fromEntries(NAMES.map((name) => [name, fc.subarray(NAMES, { maxLength: 2 })])),
);

test('a layer is staged after all it depends on, unless it is in or above a cycle', async () => {
  await fc.assert(
    fc.property(graphs, (graph) => {
      const edges = (name) => graph[name];
      const stages = stagesOf(NAMES, edges);
      const stageOf = (name) => stages.findIndex((stage) => stage.includes(name));
      for (const name of NAMES) {
        const stuck = NAMES.some((other) => chainOf(other, other, edges) && chainOf(name, other, edges));
        expect(stageOf(name) < 0).toBe(stuck);
        expect(stuck || edges(name).every((other) => stageOf(other) < stageOf(name))).toBe(true);
        const cycle = chainOf(name, name, edges) ?? [];
        expect(cycle.slice(1).every((step, index) => edges(cycle[index]).includes(step))).toBe(true);
      }
    }),
    { seed: 1 },
  );
});

const artifact = { url: '', revision: 'r', digest: 'd' };
const unmet = (status, metadata = {}, offered = artifact) =>
  unmetPart(
    { name: 'base', version: '1' },
    {
      metadata: { generation: 2, ...metadata },
      status: {
        observedGeneration: 2,
        version: '1',
        state: 'Deployed',
        revision: 'r',
        digest: 'd',
        ...status,
      },
    },
    offered,
  );

test('a dependency is met when Deployed at its current spec and artifact', () => {
  expect([unmet({}), unmet({ digest: undefined })]).toEqual([undefined, undefined]);
});

test.for([
  [{ observedGeneration: 1 }],
  [{ version: '2' }],
  [{ state: 'Hold' }],
  [{ revision: 'earlier' }],
  [{ digest: 'earlier' }],
  [{ conditions: [{ type: 'Ready', status: 'False' }] }],
  [{}, { deletionTimestamp: 'now' }],
  [{}, {}, null],
])('a dependency is unmet with %j %j %j', (args) => {
  expect(unmet(...args)).toBeDefined();
});
