import { expect, test } from 'vitest';
import { down, ensembleOf, server, subjectOf } from '../test/fixtures.ts';
import { judgeRecovery, recoveryRestarts } from './recovery.ts';

const waiting = { mode: 'waiting', ready: false };
const lost = ensembleOf([server(1, down), server(2, down), server(3, waiting)]);

test.each([
  ['needs the Operator launcher', 'zk-2', subjectOf({}, { launcher: 'Image' }), lost],
  ['ephemeral data', 'zk-2', subjectOf({ storageType: 'ephemeral' }), lost],
  ['names no pod', 'zk-3', subjectOf(), lost],
  ['its disk may be empty', 'zk-0', subjectOf(), lost],
  ['zk-0 is part of a quorum', 'zk-1', subjectOf(), ensembleOf([server(1), server(2, waiting)])],
])('a recovery is refused: %s', (refusal, pod, subject, ensemble) => {
  expect(judgeRecovery(pod, subject, ensemble).refusal).toContain(refusal);
});

test('the survivor restarts only once every server from before is gone', () => {
  const due = (...others) =>
    recoveryRestarts(
      ensembleOf([server(1), ...others.map((state, index) => server(index + 2, state))]),
      1,
      'new',
    ).map(({ id }) => id);
  expect(due({}, {})).toEqual([2, 3]);
  expect(due({ revision: 'new' }, { terminating: true })).toEqual([]);
  expect(due({ revision: 'new' })).toEqual([1]);
});
