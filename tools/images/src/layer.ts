import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, readdir, readFile, stat, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { cached } from '@quintet/debian';
import { execa } from 'execa';

/** A gzipped tar file in the cache. */
export interface Layer {
  path: string;
  size: number;
  digest: string;
  /** The digest before compression. */
  diffId: string;
}

/** What a layer holds. Keys are absolute paths in the image. */
export interface LayerContents {
  /** Host files, or host folders that never change, such as cache entries. */
  copy?: Record<string, string>;
  /** Text files. */
  write?: Record<string, string>;
  /** Symbolic links and their targets. */
  link?: Record<string, string>;
  folders?: string[];
  /** The uid and gid of everything in the layer, parent folders included. Default: 0. */
  owner?: number;
  /** The mode of everything in the layer, as for chmod. Default: only the owner writes. */
  mode?: string;
}

/** Packs a layer, or finds it in the cache. Equal contents give an equal digest, whatever the time, user or umask. */
export async function buildLayer(contents: LayerContents): Promise<Layer> {
  const sources = await Promise.all(Object.values(contents.copy ?? {}).map((source) => stat(source)));
  const versions = sources.map(({ size, ctimeMs }) => [size, ctimeMs]);

  const entry = await cached('layer', { contents, versions }, async (folder, scratch) => {
    const [root, tar, gzip] = [
      join(scratch, 'root'),
      join(scratch, 'layer.tar'),
      join(folder, 'layer.tar.gz'),
    ];
    const { owner = 0, mode = 'u+rw,go=u,go-w' } = contents;
    await stage(root, contents);
    await execa`tar --create --file=${tar} --directory=${root} ${reproducibleTar(owner, mode)}
      -- ${(await readdir(root)).sort()}`;
    await pipeline(createReadStream(tar), createGzip(), createWriteStream(gzip));
    const facts = { size: (await stat(gzip)).size, digest: await digest(gzip), diffId: await digest(tar) };
    await writeFile(join(folder, 'layer.json'), JSON.stringify(facts));
  });

  const facts = JSON.parse(await readFile(join(entry, 'layer.json'), 'utf8')) as Omit<Layer, 'path'>;
  return { ...facts, path: join(entry, 'layer.tar.gz') };
}

/** Options for GNU tar that keep the machine out of an archive. */
export function reproducibleTar(owner: number, mode: string): string[] {
  const ownership = ['--numeric-owner', `--owner=${owner}`, `--group=${owner}`, `--mode=${mode}`];
  return ['--format=gnu', '--sort=name', '--mtime=@0', ...ownership];
}

async function stage(root: string, contents: LayerContents): Promise<void> {
  const { copy = {}, write = {}, link = {}, folders = [] } = contents;
  const place = async (path: string): Promise<string> => {
    await mkdir(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  for (const [path, source] of Object.entries(copy)) {
    await execa`cp --recursive -H --no-target-directory ${source} ${await place(path)}`;
  }
  for (const [path, text] of Object.entries(write)) await writeFile(await place(path), text);
  for (const [path, target] of Object.entries(link)) await symlink(target, await place(path));
  for (const path of folders) await mkdir(join(root, path), { recursive: true });
}

async function digest(path: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash);
  return `sha256:${hash.digest('hex')}`;
}
