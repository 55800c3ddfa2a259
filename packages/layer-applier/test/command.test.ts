import { readFile } from 'node:fs/promises';
import { parseManifests } from '@quintet/shared-k8s';
import { bundleOf, chartOf, ROOT } from '@quintet/test-kit';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { folderOf } from './folder.ts';
import { layerManifest, releaseManifest } from './kit/index.ts';

const run = (args, cwd = ROOT) =>
  execa(bundleOf('layer-applier'), args, { cwd, reject: false, stripFinalNewline: false });
const layer = (name, dependsOn = [], source = 'git') =>
  layerManifest(name, { source: { name: source, path: `./${name}` }, prereqs: { dependsOn } });

test("the chart's CRD is the program's", async () => {
  expect((await run(['crds'])).stdout).toBe(
    await readFile(`${chartOf('layer-applier')}/files/crds.yaml`, 'utf8'),
  );
});

test('render prints the order and the manifests of the example', async () => {
  const { stdout, exitCode } = await run(
    ['render', '-f', 'layers.yaml', '--checkout', 'repo'],
    `${ROOT}/examples/layer-applier`,
  );
  expect([exitCode, stdout.match(/^# Stage.*/gm)]).toEqual([0, ['# Stage 1: base', '# Stage 2: apps']]);
  expect(
    parseManifests(Buffer.from(stdout)).map(
      ({ metadata }) => `${metadata.labels['kraan/layer']} ${metadata.namespace}/${metadata.name}`,
    ),
  ).toEqual(['base flux-system/charts', 'base flux-system/ingress', 'apps flux-system/dashboard']);
});

test('render names every fault, and still prints what it could read', async () => {
  const beta = { ...releaseManifest('ns', 'twice'), apiVersion: 'helm.toolkit.fluxcd.io/v2beta1' };
  const cwd = await folderOf({
    'layers.yaml': [layer('a', ['b']), layer('b', ['a@2']), layer('c', ['absent'], 'other')],
    'a/x.yaml': [beta],
    'a/.github/ci.yml': 'on: push',
    'a/values.yaml': 'no: manifest',
    '.sourceignore': 'values.yaml',
    'b/x.yaml': [beta],
    'elsewhere/c/x.yaml': 'a: [',
  });
  const { stdout, stderr, exitCode } = await run(
    ['render', '-f', 'layers.yaml', '--checkout', '.,other=elsewhere'],
    cwd,
  );
  expect(exitCode).toBe(1);
  expect(stderr.trim().split('\n')).toEqual([
    'c: DependencyNotFound: absent is in none of the files',
    expect.stringMatching(/^c: InvalidManifest: c\/x.yaml: .* line \d/),
    'a: DependencyCycle: a -> b -> a',
    'b: DependencyCycle: b -> a -> b',
    'b: DependencyNotReady: it needs a at 2, which is at 1',
    'b: OwnershipConflict: HelmRelease ns/twice is also in layer a',
  ]);
  expect(stdout).toContain(
    'converted from a beta version: a/x.yaml\n---\napiVersion: helm.toolkit.fluxcd.io/v2\n',
  );
});

test('the chart lets artifacts through only where asked to', async () => {
  const template = async (...args) =>
    parseManifests(
      Buffer.from((await execa('helm', ['template', chartOf('layer-applier'), ...args])).stdout),
    );
  const policies = async (...args) =>
    (await template(...args)).filter(
      ({ kind, spec }) =>
        kind === 'NetworkPolicy' && spec.podSelector.matchLabels.app === 'source-controller',
    );
  expect(await policies()).toEqual([]);
  expect(await policies('--set=networkPolicy.fluxNamespace=flux')).toMatchObject([
    { metadata: { namespace: 'flux' } },
  ]);
});
