import { mkdir, mkdtempDisposable, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { descriptorOf, documentsOf, type Image, parseName } from './image.ts';
import { reproducibleTar } from './layer.ts';

/** Writes an image as an OCI archive, which also carries the index that `docker load` reads. */
export async function writeArchive(image: Image, file: string): Promise<void> {
  const { manifest, config } = documentsOf(image);
  const blob = ({ digest }: { digest: string }): string => `blobs/${digest.replace(':', '/')}`;
  const annotations = {
    'io.containerd.image.name': image.name,
    'org.opencontainers.image.ref.name': parseName(image.name).tag,
  };
  const files = {
    'oci-layout': JSON.stringify({ imageLayoutVersion: '1.0.0' }),
    'index.json': JSON.stringify({
      schemaVersion: 2,
      manifests: [{ ...descriptorOf(manifest), annotations }],
    }),
    'manifest.json': JSON.stringify([
      { Config: blob(config), RepoTags: [image.name], Layers: image.layers.map(blob) },
    ]),
    [blob(manifest)]: manifest.text,
    [blob(config)]: config.text,
  };

  await using dir = await mkdtempDisposable(join(tmpdir(), 'quintet-image-'));
  await mkdir(join(dir.path, 'blobs/sha256'), { recursive: true });
  for (const [path, text] of Object.entries(files)) await writeFile(join(dir.path, path), text);
  for (const [path, layer] of new Map(image.layers.map((each) => [blob(each), each]))) {
    await symlink(layer.path, join(dir.path, path));
  }
  await execa`tar --create --dereference --file=${resolve(file)} --directory=${dir.path}
    ${reproducibleTar(0, 'u=rwX,go=rX')} oci-layout index.json manifest.json blobs`;
}
