import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { bytesOf, type Files } from './kit/archives.ts';

export async function writeFiles(root: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(path.dirname(path.join(root, name)), { recursive: true });
    await writeFile(path.join(root, name), bytesOf(content));
  }
}

/** A folder of these files that lasts for the test. */
export async function folderOf(files: Files = {}) {
  const root = await mkdtemp(path.join(tmpdir(), 'layer-test-'));
  onTestFinished(() => rm(root, { recursive: true, force: true }));
  await writeFiles(root, files);
  return root;
}
