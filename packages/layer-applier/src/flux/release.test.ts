import { expect, test } from 'vitest';
import { healthOf } from './release.ts';

const release = (observedGeneration, ready, { metadata = {}, spec = {} } = {}) => ({
  metadata: { generation: 2, ...metadata },
  spec,
  status: { observedGeneration, conditions: ready && [{ type: 'Ready', status: 'True', ...ready }] },
});
const suspended = { spec: { suspend: true } };

test.for([
  ['current', release(2, { observedGeneration: 2 }), true, 'Deployed'],
  ['current, with no figure on the condition', release(2, {}), true, 'Deployed'],
  ['ready for an earlier spec', release(1, { observedGeneration: 1 }), false, 'Progressing'],
  ['whose condition runs ahead', release(1, { observedGeneration: 2 }), false, 'Progressing'],
  ['whose top-level figure runs ahead', release(2, { observedGeneration: 1 }), false, 'Progressing'],
  ['new', release(-1, undefined), false, 'NotDeployed'],
  ['failed', release(2, { status: 'False', reason: 'InstallFailed' }), false, 'InstallFailed'],
  ['being deleted', release(2, {}, { metadata: { deletionTimestamp: 'now' } }), false, 'Terminating'],
  ['suspended after it was ready', release(2, { observedGeneration: 1 }, suspended), true, 'Suspended'],
  ['suspended from the start', release(2, undefined, suspended), false, 'Suspended'],
] as const)('a release %s', ([, object, ready, status]) => {
  expect(healthOf(object)).toMatchObject({ ready, status });
});

test('a failure of an earlier spec is not held against the present one', () => {
  const old = release(1, { status: 'False', observedGeneration: 1 });
  old.status.conditions.push({ type: 'Stalled', status: 'True', observedGeneration: 1 });
  expect(healthOf(old)).toMatchObject({ failing: false, stalled: false });
});
