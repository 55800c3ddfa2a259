import { openAsBlob } from 'node:fs';
import { documentsOf, type Image, parseName } from './image.ts';

/** Uploads an image to a registry that asks for no login, skipping the layers it has. `registry` is its base URL. */
export async function pushImage(image: Image, registry: string): Promise<void> {
  const { repository, tag } = parseName(image.name);
  const base = new URL(`/v2/${repository}/`, registry);
  const { manifest, config } = documentsOf(image);

  await Promise.all([
    pushBlob(base, config.digest, new Blob([config.text])),
    ...image.layers.map(async (layer) => pushBlob(base, layer.digest, await openAsBlob(layer.path))),
  ]);
  const headers = { 'content-type': manifest.mediaType };
  await send(new URL(`manifests/${tag}`, base), { method: 'PUT', headers, body: manifest.text });
}

async function pushBlob(base: URL, digest: string, body: Blob): Promise<void> {
  const present = await fetch(new URL(`blobs/${digest}`, base), { method: 'HEAD' });
  if (present.ok) return;
  const headers = await send(new URL('blobs/uploads/', base), { method: 'POST' });
  const upload = new URL(headers.get('location') ?? '', base);
  upload.searchParams.set('digest', digest);
  await send(upload, { method: 'PUT', headers: { 'content-type': 'application/octet-stream' }, body });
}

async function send(url: URL, request: RequestInit): Promise<Headers> {
  const response = await fetch(url, request);
  const text = await response.text();
  if (!response.ok) throw new Error(`${request.method} ${url.pathname} got ${response.status}: ${text}`);
  return response.headers;
}
