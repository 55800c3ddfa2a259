import { expect, onTestFinished, test } from 'vitest';
import { folderOf } from '../../test/folder.ts';
import { ArtifactServer, releaseManifest } from '../../test/kit/index.ts';
import { work } from '../metrics.ts';
import { readDirectory } from './read.ts';

const release = (name, metadata = {}) => ({
  ...releaseManifest('ns', name),
  metadata: { name, ...metadata },
});
const read = async (files) => readDirectory(await folderOf(files), './l');
const namesIn = async (files) => (await read(files)).map(({ manifest }) => manifest.metadata.name);
const builds = async () => (await work.builds.get()).values[0].value;

test('reads three extensions at any depth, dot-directories included', async () => {
  const files = {
    'l/.hidden/a.yml': [release('a')],
    'l/b.json': JSON.stringify(release('b')),
    'l/c/d/c.yaml': [release('c')],
  };
  expect(await namesIn({ ...files, 'l/UPPER.YAML': '[', 'l/notes.txt': '[', 'other/x.yaml': '[' })).toEqual([
    'a',
    'b',
    'c',
  ]);
});

test('a manifest saved from a cluster loses what the server added', async () => {
  const metadata = {
    uid: 'u',
    resourceVersion: '1',
    creationTimestamp: null,
    labels: null,
    ownerReferences: [{ controller: true }],
  };
  const [{ manifest }] = await read({ 'l/a.yaml': [{ ...release('a', metadata), status: {} }] });
  expect(manifest).toEqual(release('a', { ownerReferences: [] }));
});

test.for([
  ['replicas: 3', 'apiVersion is missing'],
  ['- a', 'is not a Kubernetes object'],
  [[release('')], 'metadata.name is missing'],
  [[release('a', { labels: { n: 1 } })], 'metadata.labels.n must be text'],
  [[release('a', { labels: { orphaned: 'x' } })], "operator's own"],
  [[release('a', { annotations: { 'kraan/prune': 'false' } })], 'must be disabled or enabled'],
  [[releaseManifest('ns', 'a', { values: 'text' })], 'spec.values must be a mapping'],
] as const)('%j is refused, naming the file', async ([content, words]) => {
  const message = expect.stringMatching(`^l/bad.yaml, document 1: .*${words}`);
  await expect(read({ 'l/a.yaml': [release('a')], 'l/bad.yaml': content })).rejects.toMatchObject({
    reason: 'InvalidManifest',
    message,
  });
});

test('a kustomization below the top is refused', async () => {
  await expect(read({ 'l/sub/kustomization.yaml': 'resources: []' })).rejects.toThrow('only read at the top');
});

test('addresses that are only data, and local plugin settings, are built', async () => {
  const kustomization = `
resources: [a.yaml]
commonAnnotations: {path: "http://127.0.0.1/docs"}
transformers: [../prefix]
patches:
  - target: {kind: HelmRelease}
    patch: '[{"op": "add", "path": "/spec/values", "value": {"path": "http://127.0.0.1/"}}]'`;
  const prefix =
    'apiVersion: builtin\nkind: PrefixTransformer\nmetadata: {name: p}\nprefix: x-\nfieldSpecs: [{path: metadata/name}]';
  const files = { 'l/kustomization.yml': kustomization, 'l/a.yaml': [release('a')] };
  expect(
    await namesIn({ ...files, 'prefix/kustomization.yaml': 'resources: [p.yaml]', 'prefix/p.yaml': prefix }),
  ).toEqual(['x-a']);
});

const plugin = 'apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\npath: URL';

// URL and HOST stand for a server of this test on loopback.
test.for([
  ['resources: [URL]'],
  ['Resources: [URL]'],
  ['reſources: [URL]'],
  ['bases: ["git::URL"]'],
  ['components: ["ssh://git@HOST/a/b"]'],
  ['resources: ["git@HOST/a/b"]'],
  ['resources: ["file://ROOT/repository"]'],
  ['resources: [!!binary BASE64]'],
  ['# a comment\u2028resources: [URL]'],
  ['crds: [URL]'],
  ['configurations: [URL]'],
  ['openapi: {path: URL}'],
  ['patches: [{path: URL}]'],
  ['patchesStrategicMerge: [URL]'],
  ['replacements: [{path: URL}]'],
  ['configMapGenerator: [{name: a, files: ["key=URL"]}]'],
  ['secretGenerator: [{name: a, envs: [URL]}]'],
  ['resources: [../base]', { 'base/Kustomization': 'resources: [URL]' }],
  [`transformers: [${JSON.stringify(plugin)}]`],
  ['transformers: [p.yaml]', { 'l/p.yaml': plugin }],
  ['transformers: [p.yaml]', { 'l/p.yaml': `${plugin}\n<<: {path: local}` }],
  ['generators: [../p]', { 'p/kustomization.yaml': 'resources: [p.yaml]', 'p/p.yaml': plugin }],
  ['transformers: [../p]', { 'p/kustomization.yaml': 'patches: [{patch: "path: URL"}]' }],
  ['resources: [../..]'],
] as const)('%j is refused before kustomize runs', async ([kustomization, others = {}]) => {
  const server = await new ArtifactServer().start();
  onTestFinished(() => server.stop());
  const url = `${server.url}/a/b`;
  const words = { URL: url, HOST: new URL(url).host, BASE64: btoa(url), ROOT: await folderOf() };
  const files = Object.entries({ 'l/kustomization.yaml': kustomization, ...others }).map(([name, text]) => [
    name,
    text.replaceAll(/URL|HOST|BASE64|ROOT/g, (word) => words[word]),
  ]);
  const before = await builds();
  await expect(read(Object.fromEntries(files))).rejects.toMatchObject({ reason: 'BuildFailed' });
  expect([await builds(), server.requests]).toEqual([before, []]);
});
