import { expect, test } from 'vitest';
import { toServedVersion } from './conversion.ts';

const convert = (apiVersion, spec = {}) =>
  toServedVersion({ apiVersion, kind: 'HelmRelease', metadata: { name: 'a' }, spec });

test('the three removed fields move, in the order they took effect, and unknown ones stay', () => {
  const kustomize = {
    images: [],
    patchesJson6902: [{ target: { kind: 'X' }, patch: [{ op: 'remove', path: '/a' }] }],
    patches: [{ patch: 'middle' }],
    patchesStrategicMerge: [{ kind: 'Y' }],
  };
  const chart = { spec: { valuesFile: 'first.yaml', valuesFiles: ['second.yaml'] } };
  expect(
    convert('helm.toolkit.fluxcd.io/v2beta2', { chart, postRenderers: [{ kustomize }], future: 1 }),
  ).toMatchObject({
    apiVersion: 'helm.toolkit.fluxcd.io/v2',
    spec: { future: 1 },
  });
  const { spec } = convert('helm.toolkit.fluxcd.io/v2beta1', { chart, postRenderers: [{ kustomize }] });
  const patches = [
    { patch: '{"kind":"Y"}' },
    { patch: 'middle' },
    { target: { kind: 'X' }, patch: '[{"op":"remove","path":"/a"}]' },
  ];
  expect(spec).toEqual({
    chart: { spec: { valuesFiles: ['first.yaml', 'second.yaml'] } },
    postRenderers: [{ kustomize: { images: [], patches } }],
  });
});

test('Flux 1 and unknown versions are refused', () => {
  expect(() => convert('helm.fluxcd.io/v1')).toThrow('Flux 1');
  expect(() => convert('helm.toolkit.fluxcd.io/v3')).toThrow('is unknown');
});

test.for([
  ['helm.toolkit.fluxcd.io/v2', 'Helmrelease'],
  ['helm.toolkit.fluxcd.io/v2', 'HelmRepository'],
  ['helm.toolkit.flux.io/v2', 'HelmRelease'],
  ['source.toolkit.fluxcd.io/v1', 'HelmRelease'],
  ['v2', 'HelmRelease'],
])('%j is refused as a slip, not skipped as another kind', ([apiVersion, kind]) => {
  expect(() => toServedVersion({ apiVersion, kind, metadata: { name: 'a' } })).toThrow('Flux has no kind');
});
