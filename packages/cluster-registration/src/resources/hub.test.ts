import { expect, test } from 'vitest';
import { grant } from './hub.ts';

test.each([
  [undefined, ['ClusterRole singapore:gitopsservice', 'ClusterRoleBinding singapore:gitopsservice']],
  [{ clusterRole: 'view' }, ['ClusterRoleBinding singapore:gitopsservice:view']],
  [
    { namespaces: ['a', 'a'] },
    ['ClusterRole singapore:gitopsservice', 'RoleBinding singapore:gitopsservice a'],
  ],
  [{ clusterRole: 'view', namespaces: ['a'] }, ['RoleBinding singapore:gitopsservice:view a']],
])('access %j grants no more than it says', (access, expected) => {
  const titles = grant({ access }, 'agent').map(({ kind, metadata }) =>
    [kind, ...Object.values(metadata)].join(' '),
  );
  expect(titles).toEqual(expected);
});

test('the largest grant fits in a ManifestWork', () => {
  const namespaces = Array.from({ length: 500 }, (_, index) => String(index).padEnd(63, 'x'));
  const manifests = grant({ access: { clusterRole: 'r'.repeat(200), namespaces } }, 'n'.repeat(63));
  expect(JSON.stringify(manifests).length).toBeLessThan(500 * 1024);
});
