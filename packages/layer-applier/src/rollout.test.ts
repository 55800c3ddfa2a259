import { expect, test } from 'vitest';
import { judge } from './rollout.ts';

const object = { kind: 'HelmRelease', metadata: { namespace: 'ns', name: 'a' } };
const artifact = { url: '', revision: 'r', digest: 'd' };
const step = (stored, now, health?, more = {}) =>
  judge({
    stored,
    now,
    generation: 1,
    version: '1',
    timeout: 60_000,
    artifact,
    wrote: false,
    unready: health ? [{ object, health }] : [],
    ...more,
  });
const failing = { message: 'no', failing: true };
const started = step({}, 0, failing, { wrote: true }).status;

test('a failing release has until the timeout, unless helm-controller has given up', () => {
  expect(step(started, 59_000, failing)).toMatchObject({ verdict: { state: 'Applying' }, recheckMs: 1000 });
  expect(step(started, 60_000, failing).verdict.reason).toBe('ApplyTimeout');
  expect(step(started, 1, { ...failing, stalled: true }).verdict.reason).toBe('ReleaseFailed');
});

test.for([{ wrote: true }, { generation: 2 }, { artifact: { ...artifact, digest: 'next' } }])(
  'the clock starts again with %j',
  (change) => {
    expect(step(started, 99_000, failing, change)).toMatchObject({
      verdict: { state: 'Applying' },
      recheckMs: 60_000,
    });
  },
);

test('the revision advances only when all is ready, and the history gains each deployment once', () => {
  expect(started.revision).toBeUndefined();
  let { status } = step(started, 1500);
  expect(status).toMatchObject({ revision: 'r', digest: 'd', history: [{ duration: '1.5s' }] });
  expect(step(status, 9000).status).toEqual(status);
  for (let version = 2; version < 20; version++)
    ({ status } = step(status, 0, undefined, { version: String(version) }));
  expect(status.history.map(({ version }) => Number(version))).toEqual([
    19, 18, 17, 16, 15, 14, 13, 12, 11, 10,
  ]);
});
