import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeEach, expect, test, vi } from 'vitest';
import { writeArchive } from './archive.ts';
import { buildLayer } from './layer.ts';

let dir: string;
beforeEach(async () => {
  const temp = await mkdtempDisposable(join(tmpdir(), 'layer-'));
  dir = temp.path;
  vi.stubEnv('QUINTET_CACHE', dir);
  return () => temp.remove();
});

async function layerOf(name: string, text: string, mode = 0o644) {
  await writeFile(join(dir, name), text, { mode });
  return buildLayer({ copy: { '/app/file': join(dir, name) }, link: { '/link': 'app/file' }, owner: 7 });
}

test('the digest follows the contents, and not where or how privately they were kept', async () => {
  const first = await layerOf('a', 'same');
  const second = await layerOf('b', 'same', 0o600);
  expect(second.path).not.toBe(first.path);
  expect(second.digest).toBe(first.digest);
  expect((await layerOf('a', 'changed')).digest).not.toBe(first.digest);
});

test('a layer has the given owner, readable files and no dates', async () => {
  const { path } = await layerOf('a', 'text', 0o600);
  const { stdout } = await execa({ lines: true })`tar --list --verbose --utc --file=${path}`;
  expect(stdout.map((line) => line.replaceAll(/ +/g, ' '))).toEqual([
    'drwxr-xr-x 7/7 0 1970-01-01 00:00 app/',
    '-rw-r--r-- 7/7 4 1970-01-01 00:00 app/file',
    'lrwxr-xr-x 7/7 0 1970-01-01 00:00 link -> app/file',
  ]);
});

test('an archive leads from its index to its layers, each under its own digest', async () => {
  const layer = await layerOf('a', 'text');
  await writeArchive({ name: 'team/app:1', config: {}, layers: [layer] }, join(dir, 'image.tar'));
  await execa({ cwd: dir })`tar --extract --file=image.tar`;
  const blob = async ({ digest }: { digest: string }) => {
    const path = join(dir, 'blobs', digest.replace(':', '/'));
    expect(`sha256:${(await execa`sha256sum ${path}`).stdout}`).toContain(digest);
    return (await execa`cat ${path}`).stdout;
  };

  const index = JSON.parse((await execa({ cwd: dir })`cat index.json`).stdout);
  const manifest = JSON.parse(await blob(index.manifests[0]));
  expect(JSON.parse(await blob(manifest.config)).rootfs.diff_ids).toEqual([layer.diffId]);
  expect(manifest.layers).toMatchObject([{ digest: layer.digest, size: layer.size }]);
  await blob(layer);
});
