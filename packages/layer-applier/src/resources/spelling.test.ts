import { expect, test } from 'vitest';
import { releaseManifest } from '../../test/kit/manifests.ts';
import { spelledFor } from './spelling.ts';

const release = (spec) => releaseManifest('ns', 'a', spec);

test('a duration keeps its live spelling, except among values', () => {
  const live = spelledFor(release({ timeout: '5m0s', values: { timeout: '5m0s' } }), undefined, false);
  expect(spelledFor(release({ timeout: '5m', values: { timeout: '5m0s' } }), live, false)).toEqual(live);
  expect(spelledFor(release({ timeout: '6m', values: { timeout: '5m' } }), live, false).spec).toMatchObject({
    timeout: '6m',
    values: { timeout: '5m' },
  });
});

test('what Kraan left out stays out until the manifest changes, but never a false that means something', () => {
  const spec = { test: { enable: false }, persistentClient: false, values: { on: false, unset: null } };
  const taken = spelledFor(release(spec), release({ test: {}, values: {} }), true);
  expect(taken.spec).toEqual(release({ ...spec, test: {}, values: { on: false } }).spec);
  expect(spelledFor(release(spec), taken, false)).toEqual(taken);
  expect(spelledFor(release({ ...spec, timeout: '1m' }), taken, false).spec.test).toEqual({ enable: false });
});
