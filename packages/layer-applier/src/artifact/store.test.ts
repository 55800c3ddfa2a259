import { readdir, rm } from 'node:fs/promises';
import { expect, onTestFinished, test } from 'vitest';
import { folderOf } from '../../test/folder.ts';
import { archiveOf, ArtifactServer, releaseManifest } from '../../test/kit/index.ts';
import { ArtifactStore } from './store.ts';

const manifest = [releaseManifest('ns', 'a')];

async function setUp(options = {}) {
  const [server, dataPath] = await Promise.all([new ArtifactServer().start(), folderOf()]);
  onTestFinished(() => server.stop());
  const store = new ArtifactStore({
    dataPath,
    maxBytes: 2 ** 20,
    sourceTimeout: 20_000,
    sourceHost: new URL(server.url).host,
    ...options,
  });
  const offer = async (files, links?) => server.offer(await archiveOf(files, links));
  return { server, store, offer, dataPath, kept: () => readdir(`${dataPath}/layer-artifacts`) };
}

test('layers share one download and one reading, which go when the last lets go', async () => {
  const { server, store, offer, kept } = await setUp();
  const artifact = await offer({ [`l/${'long/'.repeat(60)}a.yaml`]: manifest });
  const [first, second] = await Promise.all([
    store.read('a', artifact, './l'),
    store.read('b', artifact, './l/'),
  ]);
  store.release('a');
  expect([
    first.length,
    second === first,
    (await store.read('b', artifact, './l')) === first,
    server.requests.length,
  ]).toEqual([1, true, true, 1]);
  await store.read('b', await offer({ 'l/b.yaml': manifest }), './l');
  await expect.poll(kept, { timeout: 20_000 }).toHaveLength(1);
  store.release('b');
  await expect.poll(kept, { timeout: 20_000 }).toEqual([]);
});

test('the source host replaces that of the URL', async () => {
  const { store, offer } = await setUp();
  const artifact = await offer({ 'a.yaml': manifest });
  const other = await new ArtifactServer().start();
  onTestFinished(() => other.stop());
  expect(
    await store.read('a', { ...artifact, url: other.url + new URL(artifact.url).pathname }, './'),
  ).toHaveLength(1);
});

test('links are skipped, so nothing is read or written through one', async () => {
  const { store, offer } = await setUp();
  const outside = await folderOf({ 'secret.yaml': manifest });
  const artifact = await offer(
    { 'out/a.yaml': manifest },
    { out: outside, 'link.yaml': `${outside}/secret.yaml` },
  );
  expect((await store.read('a', artifact, './')).map(({ file }) => file)).toEqual(['out/a.yaml']);
  expect(await readdir(outside)).toEqual(['secret.yaml']);
});

test('a refused archive leaves no file, and is not fetched again', async () => {
  const { server, store, offer, kept, dataPath } = await setUp();
  const whole = await archiveOf({ 'a.yaml': manifest });
  for (const [artifact, reason] of [
    [await offer({ 'a/../../../escaped': 'x' }), 'InvalidArtifact'],
    [await offer({ [`${dataPath}/escaped`]: 'x' }), 'InvalidArtifact'],
    [server.offer(whole.subarray(0, -30)), 'InvalidArtifact'],
    [await offer({ zeros: Buffer.alloc(2 ** 24) }), 'ArtifactTooLarge'],
    [server.offer(Buffer.alloc(2 ** 21)), 'ArtifactTooLarge'],
  ]) {
    for (const layer of ['a', 'b'])
      await expect(store.read(layer, artifact, './')).rejects.toMatchObject({ reason });
  }
  expect([server.requests.length, await kept(), await readdir(dataPath)]).toEqual([
    5,
    [],
    ['layer-artifacts'],
  ]);
});

test('lost scratch files are fetched again, and never pass for a missing directory', async () => {
  const { store, offer, dataPath } = await setUp();
  const artifact = await offer({ 'a/a.yaml': manifest, 'b/b.yaml': manifest });
  await store.read('a', artifact, './a');
  await rm(`${dataPath}/layer-artifacts`, { recursive: true });
  await expect(store.read('b', artifact, './b')).rejects.toMatchObject({ code: 'ENOENT' });
  expect(await store.read('b', artifact, './b')).toHaveLength(1);
});
