import { expect, test } from 'vitest';
import { istio } from './api/istio.ts';
import { applyOverlays } from './overlay.ts';

const object = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'a', namespace: 'n' },
  spec: { size: 1, items: [{ name: 'x' }, { name: 'y' }] },
};
const [x, y] = object.spec.items;
const overlaid = (overlay: object) =>
  applyOverlays(
    object,
    istio.spec.parse({ version: '1.30', k8sResourceOverlays: [overlay] }).k8sResourceOverlays,
  );

test.each([
  [{ path: '/spec/size', value: '2' }, { size: '2' }],
  [{ path: '/spec/size', value: '2', parseValue: true }, { size: 2 }],
  [
    { path: '/spec/new?/a~1b', value: 'k: [1]\nl: on', parseValue: true },
    { new: { 'a/b': { k: [1], l: true } } },
  ],
  [{ path: '/spec/items/-', value: 'z' }, { items: [x, y, 'z'] }],
  [{ path: '/spec/items/-1/name', value: 'z' }, { items: [x, { name: 'z' }] }],
  [{ path: '/spec/items/name=z?/size', value: '3' }, { items: [x, y, { name: 'z', size: '3' }] }],
  [{ path: '/spec/list?/-', value: 'z' }, { list: ['z'] }],
  [{ type: 'remove', path: '/spec/items/name=x' }, { items: [y] }],
  [{ type: 'remove', path: '/spec/size' }, { size: undefined }],
  [{ type: 'remove', path: '/spec/none?/deeper' }, {}],
  [{ type: 'remove', path: '/spec/items/name=z?' }, {}],
])('%j', (patch, change) => {
  expect(overlaid({ patches: [patch] }).spec).toEqual({ ...object.spec, ...change });
});

test.each([
  [{ path: '/spec/none' }, 'there is no field none'],
  [{ path: '/spec/constructor/name' }, 'there is no field constructor'],
  [{ path: '/spec/items/2' }, 'the list has no item 2'],
  [{ path: '/spec/items/name=z/size' }, 'no item has name=z'],
  [{ path: '/spec/size/deeper' }, 'has no fields'],
  [{ path: 'spec' }, 'must start with /'],
  [{ path: '/metadata/name', value: 'b' }, 'are fixed'],
  [{ type: 'add', path: '/spec/size' }, 'must be replace or remove'],
])('%j is refused by its index', (patch, cause) => {
  expect(() => overlaid({ patches: [{ path: '/spec/size', value: '9' }, patch] })).toThrow(
    new RegExp(`^spec.k8sResourceOverlays\\[0\\].patches\\[1\\]: on Deployment a: .*${cause}`),
  );
  expect(object.spec.size).toBe(1);
});

test('an overlay applies only where all of its given parts match', () => {
  const sizeUnder = (selection: object) =>
    overlaid({ ...selection, patches: [{ path: '/spec/size', value: 'new' }] }).spec.size;
  expect(
    sizeUnder({ groupVersionKind: { group: 'apps', version: 'v1', kind: '' }, objectKey: { name: 'a' } }),
  ).toBe('new');
  expect(sizeUnder({ groupVersionKind: { kind: 'Deployment' }, objectKey: { namespace: 'other' } })).toBe(1);
});
