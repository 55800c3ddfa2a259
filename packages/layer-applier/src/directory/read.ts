import { lstat, readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { Failure } from '@quintet/shared-k8s';
import pLimit from 'p-limit';
import type { Document } from '../resources/children.ts';
import { kustomize } from './kustomize.ts';
import { parse } from './parser.ts';

const MANIFEST = /\.(ya?ml|json)$/;
const KUSTOMIZATION = /^kustomization\.ya?ml$/;
const OPEN_FILES = 8;

/** The directory is absent or holds no document, which `allowEmpty` accepts. */
class NothingThere extends Failure {}

async function requireDirectory(folder: string, shown: string): Promise<void> {
  const found = await lstat(folder).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw error;
    throw new NothingThere('PathNotFound', `${shown} is not in the source`, { terminal: true });
  });
  if (!found.isDirectory())
    throw new Failure('PathNotFound', `${shown} is not a directory`, { terminal: true });
}

async function readPlain(
  root: string,
  folder: string,
  include: (file: string) => boolean,
): Promise<Document[]> {
  const names = (await readdir(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile() && MANIFEST.test(entry.name))
    .map((entry) => path.relative(root, path.join(entry.parentPath, entry.name)))
    .filter(include)
    .toSorted();
  const nested = names.find((name) => KUSTOMIZATION.test(path.basename(name)));
  if (nested) {
    const message = `${nested}: a kustomization is only read at the top of the layer's directory`;
    throw new Failure('InvalidManifest', message, { terminal: true });
  }
  return parse(
    await pLimit(OPEN_FILES).map(names, async (name) => ({
      name,
      bytes: await readFile(path.join(root, name)),
    })),
  );
}

/**
 * The objects in a directory under `root`: kustomize's output, or else every manifest that `include` lets
 * through. All or nothing: throws `PathNotFound`, `EmptySource`, `InvalidManifest` or `BuildFailed`.
 */
export async function readDirectory(
  root: string,
  directory: string,
  include: (file: string) => boolean = () => true,
): Promise<Document[]> {
  const folder = path.resolve(root, directory);
  await requireDirectory(folder, directory);
  const kustomization = (await readdir(folder)).find((name) => KUSTOMIZATION.test(name));
  const documents = kustomization
    ? await parse([
        {
          name: `the output of ${path.join(directory, kustomization)}`,
          bytes: await kustomize(root, folder),
        },
      ])
    : await readPlain(root, folder, include);
  if (documents.length === 0)
    throw new NothingThere('EmptySource', `${directory} holds no manifest`, { terminal: true });
  return documents;
}

const NONE: Document[] = [];

/** With `allowEmpty`, takes an absent or empty directory to hold nothing. */
export function orNothing(
  documents: Promise<Document[]>,
  allowEmpty: boolean | undefined,
): Promise<Document[]> {
  return documents.catch((error: unknown) => {
    if (allowEmpty && error instanceof NothingThere) return NONE;
    throw error;
  });
}
