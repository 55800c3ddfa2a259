import { mkdir, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { archiveOf } from '../test/kit/archives.ts';
import { accepts, dependencyFault, parseDependency, reaches } from './api/versions.ts';
import { unpack } from './artifact/unpack.ts';
import { documentsOf } from './directory/documents.ts';
import { checkReferences } from './directory/references.ts';
import { orphanedAt, orphanPatch } from './resources/marks.ts';

const SEEDED = { seed: 1, numRuns: 300 };
const triple = fc.tuple(fc.nat(12), fc.nat(12), fc.nat(12));
const rank = ([major, minor, patch]) => major * 1e4 + minor * 100 + patch;
const paths = fc
  .array(fc.constantFrom('a', 'b', '..', '.', '..a'), { minLength: 1, maxLength: 4 })
  .map((parts) => parts.join('/'));
const leaves = (relative) => `${path.normalize(relative)}/`.startsWith('../');

async function scratch() {
  const folder = await mkdtemp(path.join(tmpdir(), 'parsers-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  return folder;
}

test('versions are ordered by their numbers', async () => {
  const property = fc.property(triple, triple, (have, least) => {
    const expected = rank(have) >= rank(least);
    expect(reaches(`v${have.join('.')}-eks-1`, least.join('.'))).toBe(expected);
    expect(accepts(parseDependency(`base@>=${least.join('.')}`), have.join('.'))).toBe(expected);
  });
  await fc.assert(property, SEEDED);
});

test('a dependency with no fault can be asked about any version', async () => {
  const text = fc.string({
    unit: fc.constantFrom(...'>= < ~ ^ 1 .2 x * - || @ v + a'.split(' '), ' ', '9'.repeat(20)),
    maxLength: 6,
  });
  const property = fc.property(text, text, (wanted, version) => {
    const dependency = parseDependency(`base@${wanted}`);
    fc.pre(!dependencyFault(dependency));
    expect(accepts(dependency, version)).toBeTypeOf('boolean');
    expect(accepts(dependency, '1.2.0')).toBeTypeOf('boolean');
  });
  await fc.assert(property, { ...SEEDED, numRuns: 1000 });
});

test('the orphaned label reads back to the second', async () => {
  const property = fc.property(fc.integer({ min: 1, max: 2 ** 32 }), (seconds) => {
    expect(orphanedAt(orphanPatch(new Date(seconds * 1000 + 999)))).toBe(seconds * 1000);
  });
  await fc.assert(property, SEEDED);
});

test('a release of any shape is read, or refused in words that name its file', async () => {
  const any = fc.jsonValue({ maxDepth: 2 });
  const some = (fields) => fc.oneof(any, fc.record(fields, { requiredKeys: [] }));
  const release = fc.record({
    apiVersion: fc
      .constantFrom('v2', 'v2beta1', 'v2beta2')
      .map((version) => `helm.toolkit.fluxcd.io/${version}`),
    kind: fc.constant('HelmRelease'),
    metadata: fc.record(
      { name: fc.constant('a'), labels: any, ownerReferences: any },
      { requiredKeys: ['name'] },
    ),
    spec: some({
      values: any,
      chart: some({ spec: some({ valuesFile: any, valuesFiles: any }) }),
      postRenderers: fc.array(
        some({ kustomize: some({ patches: any, patchesStrategicMerge: any, patchesJson6902: any }) }),
      ),
    }),
  });
  const property = fc.property(release, (given) => {
    let outcome;
    try {
      outcome = documentsOf([{ name: 'all.json', bytes: Buffer.from(JSON.stringify(given)) }])[0].manifest
        .apiVersion;
    } catch (error) {
      outcome = error.message;
    }
    expect(outcome).toMatch(/\/v2$|^all\.json, document 1: (metadata|spec|patches|valuesFile|postRenderers)/);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 500 });
});

test('no archive writes outside its folder', async () => {
  const base = await scratch();
  const property = fc.asyncProperty(fc.array(paths, { maxLength: 3 }), paths, async (names, target) => {
    const folder = await mkdtemp(path.join(base, 'case-'));
    const inner = path.join(folder, '1/2/3/4');
    await mkdir(inner, { recursive: true });
    await writeFile(
      `${base}/archive`,
      await archiveOf(Object.fromEntries(names.map((name) => [name, 'x'])), { a: target }),
    );
    const reason = await unpack(`${base}/archive`, `${inner}/root`, 2 ** 20).catch((error) => error.reason);
    expect(names.some(leaves) ? ['InvalidArtifact'] : ['InvalidArtifact', undefined]).toContain(reason);
    const written = await readdir(folder, { recursive: true });
    expect(written.filter((file) => !file.startsWith('1/2/3/4/root'))).toHaveLength(4);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 60 });
});

test('a kustomization is refused exactly where a reference leaves the artifact, in any case of its field', async () => {
  const root = await scratch();
  const field = fc.mixedCase(fc.constantFrom('resources', 'bases', 'components', 'crds', 'transformers'));
  const property = fc.asyncProperty(field, paths, async (name, target) => {
    await writeFile(`${root}/kustomization.yaml`, JSON.stringify({ [name]: [`./${target}/file`] }));
    const reason = await checkReferences(root, root).catch((error) => error.reason);
    expect(reason).toBe(leaves(target) ? 'BuildFailed' : undefined);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 100 });
});
