import { expect, test } from 'vitest';
import { ensembleOf, server, subjectOf } from '../test/fixtures.ts';
import { surplusClaims } from './claims.ts';

const claim = (ordinal, uid = 'this') => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: `data-zk-${ordinal}`, labels: { uid } },
});
const one = ensembleOf([server(1)], 1);

function surplus({ replicas = 1, size = 1, ensemble = one, claims = [claim(0), claim(1), claim(2)] }) {
  const subject = subjectOf();
  return surplusClaims(claims, { ...subject, spec: { ...subject.spec, replicas } }, size, ensemble).map(
    ({ metadata }) => metadata.name,
  );
}

test('claims above the size go once their members have left', () => {
  expect(surplus({})).toEqual(['data-zk-1', 'data-zk-2']);
});

test.each([
  ['the spec wants it', { replicas: 3 }],
  ['the StatefulSet has its ordinal', { size: 3 }],
  ['its pod exists', { ensemble: ensembleOf([server(1), server(2), server(3)], 1, [1]) }],
  ['its id is listed', { ensemble: ensembleOf([server(1)], 1, [1, 2, 3]) }],
  ['no leader can tell', { ensemble: ensembleOf([server(1)]) }],
  ['an earlier resource made it', { claims: [claim(2, 'earlier')] }],
  ['the replica count is nonsense', { replicas: -1 }],
])('a claim stays while %s', (_title, situation) => {
  expect(surplus(situation)).toEqual([]);
});
