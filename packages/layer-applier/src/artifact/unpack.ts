import { createReadStream } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { Failure, messageOf } from '@quintet/shared-k8s';
import { extract, type Extract } from 'tar-stream';

/** Passes bytes on, and fails with `ArtifactTooLarge` past `maxBytes`. */
export function capped(maxBytes: number, inspect?: (chunk: Buffer) => unknown): Transform {
  let size = 0;
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      inspect?.(chunk);
      if ((size += chunk.length) <= maxBytes) return done(null, chunk);
      const message = `the artifact holds more than ${maxBytes / 2 ** 20} MiB; see --max-artifact-size`;
      return done(new Failure('ArtifactTooLarge', message, { terminal: true }));
    },
  });
}

export function isInside(root: string, file: string): boolean {
  return path.relative(root, file).split(path.sep)[0] !== '..';
}

async function writeEntries(entries: Extract, root: string): Promise<void> {
  const made = new Set<string>();
  for await (const entry of entries) {
    const { name, type } = entry.header;
    const target = path.resolve(root, name);
    if (path.isAbsolute(name) || !isInside(root, target))
      throw new Error(`its entry ${name} leaves the archive`);
    const folder = type === 'directory' ? target : path.dirname(target);
    if (!made.has(folder) && (type === 'directory' || type === 'file')) {
      await mkdir(folder, { recursive: true });
      made.add(folder);
    }
    // With no link ever made, no later entry can be written through one.
    if (type === 'file') await writeFile(target, entry as AsyncIterable<Buffer>);
    else entry.resume();
  }
}

/** Trouble with the disk may pass; anything else is in the archive. */
const isPassing = (error: unknown): boolean =>
  ['ENOSPC', 'EDQUOT', 'EMFILE', 'EIO', 'EACCES', 'ENOENT'].includes(
    (error as NodeJS.ErrnoException).code ?? '',
  );

/** Unpacks the directories and regular files of a gzipped tar. Throws `ArtifactTooLarge` or `InvalidArtifact`. */
export async function unpack(archive: string, root: string, maxBytes: number): Promise<void> {
  await mkdir(root);
  const entries = extract();
  // A failure on either side reaches the other through `entries`.
  const reading = pipeline(createReadStream(archive), createGunzip(), capped(maxBytes), entries).catch(
    () => {},
  );
  try {
    await writeEntries(entries, root);
  } catch (error) {
    if (error instanceof Failure || isPassing(error)) throw error;
    const cause = messageOf(error).replaceAll(root, '.');
    throw new Failure('InvalidArtifact', `the artifact is refused: ${cause}`, { terminal: true });
  } finally {
    await reading;
  }
}
