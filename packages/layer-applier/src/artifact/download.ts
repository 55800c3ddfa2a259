import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream/promises';
import { Failure, messageOf } from '@quintet/shared-k8s';
import type { Artifact } from '../flux/kinds.ts';
import { capped } from './unpack.ts';

export interface DownloadOptions {
  /** Replaces the host and port of artifact URLs. */
  sourceHost?: string | undefined;
  /** For one whole download, in milliseconds. */
  sourceTimeout: number;
  maxBytes: number;
}

const ALGORITHMS = ['sha256', 'sha384', 'sha512'];

async function fetchTo(
  file: string,
  { url, digest }: Artifact,
  options: DownloadOptions,
  signal: AbortSignal,
): Promise<void> {
  const [algorithm = '', expected] = digest.split(':');
  if (!ALGORITHMS.includes(algorithm))
    throw new Error(`its digest algorithm ${algorithm} is not one of ${ALGORITHMS.join(', ')}`);
  const { sourceHost, maxBytes } = options;
  const { protocol, host, pathname, search } = new URL(url);
  const target = `${protocol}//${sourceHost || host}${pathname}${search}`;

  const request = (protocol === 'https:' ? https : http).get(target, { signal, agent: false });
  const [body] = (await once(request, 'response')) as [http.IncomingMessage];
  // A later failure reaches the body too.
  request.on('error', () => {});
  if (body.statusCode !== 200) {
    body.destroy();
    throw new Error(`HTTP ${body.statusCode}`);
  }
  const hash = createHash(algorithm);
  await pipeline(
    body,
    capped(maxBytes, (chunk) => hash.update(chunk)),
    createWriteStream(file),
  );
  const found = hash.digest('hex');
  if (found !== expected) throw new Error(`its digest is ${algorithm}:${found}, not ${digest}`);
}

/** Saves an artifact and checks its digest. Throws `ArtifactFailed`, which may pass, or `ArtifactTooLarge`. */
export async function download(file: string, artifact: Artifact, options: DownloadOptions): Promise<void> {
  const signal = AbortSignal.timeout(Math.ceil(options.sourceTimeout));
  await fetchTo(file, artifact, options, signal).catch((error: unknown) => {
    if (error instanceof Failure) throw error;
    // Trying several addresses gives an error with a code and no message.
    const cause = signal.aborted
      ? `not done after ${options.sourceTimeout / 1000} s`
      : messageOf(error) || (error as NodeJS.ErrnoException).code;
    throw new Failure('ArtifactFailed', `cannot fetch ${artifact.url}: ${cause}`);
  });
}
