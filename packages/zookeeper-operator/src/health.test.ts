import { expect, test } from 'vitest';
import { down, ensembleOf, server } from '../test/fixtures.ts';
import { availability, readiness } from './health.ts';

const roster = { founding: false, members: [] };

test('two leaders are a split brain', () => {
  const ensemble = ensembleOf([server(1, { mode: 'leader' }), server(2, { mode: 'leader' })]);
  expect(availability(ensemble, roster)).toMatchObject({
    status: false,
    reason: 'SplitBrain',
    message: 'zk-0 and zk-1 each lead',
  });
});

test.each([
  ['Serving', ensembleOf([server(1), server(2), server(3)], 1), undefined],
  ['RollingOut', ensembleOf([server(1), server(2), server(3)], 1), 'waiting'],
  ['Scaling', ensembleOf([server(1), server(2), server(3)], 1, [1, 2]), undefined],
  ['Scaling', ensembleOf([server(1), server(2), server(3), server(4)], 1, [1, 2, 3]), undefined],
  ['MembersUnready', ensembleOf([server(1), server(2), server(3, down)], 1), undefined],
  ['NoQuorum', ensembleOf([server(1), server(2), server(3)]), undefined],
])('Ready has reason %s', (reason, ensemble, rollout) => {
  expect(readiness({ ensemble, roster, wanted: 3, rollout })).toMatchObject({
    reason,
    status: reason === 'Serving',
  });
});
