import { expect, test } from 'vitest';
import { keepingStored, mayReplace } from './definitions.ts';

test.each([
  [{}, false],
  [
    { 'banzaicloud.io/managed-by': 'istio-operator', 'resource.alpha.banzaicloud.io/revision': '1.9.5' },
    true,
  ],
  [
    { 'banzaicloud.io/created-by': 'istio-operator', 'resource.alpha.banzaicloud.io/revision': '1.30.3' },
    true,
  ],
  [
    { 'banzaicloud.io/created-by': 'istio-operator', 'resource.alpha.banzaicloud.io/revision': '1.30.10' },
    false,
  ],
])('a CRD labelled %j may be replaced for 1.30.3: %s', (labels, expected) => {
  expect(mayReplace({ metadata: { labels } }, '1.30.3')).toBe(expected);
});

test('a version that objects are stored in stays served', () => {
  const current = { name: 'v1', served: true, storage: true, schema: {} };
  const { spec } = keepingStored(
    { spec: { versions: [current] } },
    { status: { storedVersions: ['v1alpha1', 'v1'] } },
  );
  expect(spec.versions).toEqual([current, { ...current, name: 'v1alpha1', storage: false }]);
});
