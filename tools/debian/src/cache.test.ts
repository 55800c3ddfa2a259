import { mkdtempDisposable, readdir, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeEach, expect, test, vi } from 'vitest';
import { cached } from './cache.ts';

let root: string;
beforeEach(async () => {
  const dir = await mkdtempDisposable(join(tmpdir(), 'cache-'));
  root = dir.path;
  vi.stubEnv('QUINTET_CACHE', root);
  return () => dir.remove();
});

const write = (text: string) => (folder: string) => writeFile(join(folder, 'file'), text);
const read = async (entry: Promise<string>) => readFile(join(await entry, 'file'), 'utf8');

test('fills an entry once for the same inputs, and anew for others', async () => {
  const fill = vi.fn(write('first'));
  await Promise.all([cached('entry', 1, fill), cached('entry', 1, fill)]);

  expect(fill).toHaveBeenCalledOnce();
  expect(await read(cached('entry', 1, write('second')))).toBe('first');
  expect(await read(cached('entry', 2, write('second')))).toBe('second');
});

test('keeps nothing of a failed fill', async () => {
  const failing = async (folder: string) => {
    await write('half')(folder);
    throw new Error('interrupted');
  };
  await expect(cached('entry', 1, failing)).rejects.toThrow('interrupted');

  expect(await readdir(join(root, 'partial'))).toEqual([]);
  expect(await read(cached('entry', 1, write('whole')))).toBe('whole');
});

test('yields to another process that finishes first', async () => {
  const rival = `import { cached } from '${import.meta.dirname}/cache.ts';
    await cached('entry', 1, (folder) => fs.promises.writeFile(folder + '/file', 'rival'));`;
  const slow = async (folder: string) => {
    await write('ours')(folder);
    await execa('node', ['--eval', rival]);
  };
  expect(await read(cached('entry', 1, slow))).toBe('rival');
});
