import { readFile } from 'node:fs/promises';
import { parseJson, parseManifests, printManifests } from '@quintet/shared-k8s';
import { bundleOf, startRig } from '@quintet/test-kit';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { toServedVersion } from '../src/flux/conversion.ts';
import { sample, upstream } from './samples.ts';

test('scalars are read as kubectl was recorded to read them', async () => {
  const [{ spec }] = parseManifests(await readFile(upstream('recorded/yaml-scalars.input.yaml')));
  expect(spec.values).toEqual(
    parseJson(await readFile(upstream('recorded/yaml-scalars.values.json'), 'utf8')),
  );
  expect(JSON.stringify(spec.values.big)).toBe('9007199254740993');
});

test("our CRD takes Kraan's sample layers, and Flux's CRDs take what we make of the sample manifests", async () => {
  const rig = await startRig('layer-applier');
  onTestFinished(() => rig.stop());
  const layers = upstream('samples/layers-chain.yaml');
  const crds = [
    'helm.toolkit.fluxcd.io_helmreleases.yaml',
    'source.toolkit.fluxcd.io_helmrepositories.yaml',
  ].map((file) => upstream('crds', file));
  await rig.admin.kubectl([
    'create',
    ...[...crds, layers, upstream('samples/namespaces.yaml')].map((file) => `--filename=${file}`),
  ]);
  await rig.admin.crdsEstablished();
  await rig.admin.namespace('gotk-system');

  const { stdout } = await execa(bundleOf('layer-applier'), [
    'render',
    '-f',
    layers,
    '--checkout',
    upstream('samples/repo'),
  ]);
  const betas = await Promise.all(
    ['helmrelease-v2beta1-postrenderers.yaml', 'helmrelease-v2beta2.yaml', 'helmrepository-v1beta2.yaml'].map(
      sample,
    ),
  );
  const accepted = await rig.admin.kubectl(
    ['create', '--dry-run=server', '--validate=strict', '-f', '-'],
    `${stdout}\n${printManifests(betas.map(toServedVersion))}`,
  );
  expect(accepted.split('\n')).toHaveLength(9);
}, 180_000);
