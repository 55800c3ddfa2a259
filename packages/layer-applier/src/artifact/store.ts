import { rmSync } from 'node:fs';
import { mkdir, mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Failure } from '@quintet/shared-k8s';
import { readDirectory } from '../directory/read.ts';
import type { Artifact } from '../flux/kinds.ts';
import { work } from '../metrics.ts';
import type { Document } from '../resources/children.ts';
import { download, type DownloadOptions } from './download.ts';
import { unpack } from './unpack.ts';

export interface StoreOptions extends DownloadOptions {
  /** Scratch space that no other process uses. Default: a new temporary folder. */
  dataPath?: string | undefined;
}

interface Entry {
  root: Promise<string>;
  directories: Map<string, Promise<Document[]>>;
}

/** The same bytes would fail the same way, so such a failure is remembered like a result. */
const isFinal = (error: unknown): boolean => error instanceof Failure && error.terminal;

async function makeScratch(dataPath: string | undefined): Promise<string> {
  const folder = dataPath
    ? path.resolve(dataPath, 'layer-artifacts')
    : await mkdtemp(path.join(tmpdir(), 'layer-artifacts-'));
  // A container that was killed leaves its files in the pod's volume.
  await rm(folder, { recursive: true, force: true });
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Fetches each artifact once and reads each of its directories once, for as long as a layer uses it. */
export class ArtifactStore {
  readonly #options: StoreOptions;
  readonly #entries = new Map<string, Entry>();
  /** The digest that each layer uses. */
  readonly #users = new Map<string, string>();
  #scratch: Promise<string> | undefined;

  constructor(options: StoreOptions) {
    this.#options = options;
  }

  /** The documents of a layer's directory: the same array for the same digest and path. */
  read(layer: string, artifact: Artifact, directory: string): Promise<Document[]> {
    const { digest } = artifact;
    if (this.#users.get(layer) !== digest) this.release(layer);
    this.#users.set(layer, digest);
    const entry = this.#entries.get(digest) ?? { root: this.#fetch(artifact), directories: new Map() };
    this.#entries.set(digest, entry);
    const key = `./${path.posix.relative('/', path.posix.join('/', directory))}`;
    const documents = entry.directories.get(key) ?? this.#read(digest, entry, key);
    entry.directories.set(key, documents);
    return documents;
  }

  /** Says that a layer no longer needs its artifact. */
  release(layer: string): void {
    const digest = this.#users.get(layer);
    this.#users.delete(layer);
    if (digest && !this.#users.values().some((other) => other === digest)) void this.#drop(digest);
  }

  async #read(digest: string, entry: Entry, directory: string): Promise<Document[]> {
    let root: string | undefined;
    try {
      // Files lost from the scratch space must not pass for a directory removed from Git.
      root = await realpath(await entry.root);
      return await readDirectory(root, directory);
    } catch (error) {
      if (isFinal(error)) throw error;
      if (root) entry.directories.delete(directory);
      else if (this.#entries.get(digest) === entry) void this.#drop(digest);
      throw error;
    }
  }

  async #fetch(artifact: Artifact): Promise<string> {
    const scratch = await (this.#scratch ??= makeScratch(this.#options.dataPath));
    await mkdir(scratch, { recursive: true, mode: 0o700 });
    const folder = await mkdtemp(path.join(scratch, 'artifact-'));
    const [archive, root] = [path.join(folder, 'archive'), path.join(folder, 'files')];
    try {
      work.downloads.inc();
      await download(archive, artifact, this.#options);
      await unpack(archive, root, this.#options.maxBytes);
      await rm(archive);
      return root;
    } catch (error) {
      await rm(folder, { recursive: true, force: true });
      throw error;
    }
  }

  async #drop(digest: string): Promise<void> {
    const entry = this.#entries.get(digest);
    if (!entry) return;
    this.#entries.delete(digest);
    await Promise.allSettled(entry.directories.values());
    // A failed fetch has cleaned up after itself.
    await entry.root.then((root) => rm(path.dirname(root), { recursive: true, force: true })).catch(() => {});
  }
}
