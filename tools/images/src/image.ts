import { hash } from 'node:crypto';
import type { Layer } from './layer.ts';

/** How a container starts, in the field names of the OCI image specification. */
export interface ImageConfig {
  Entrypoint?: string[];
  Cmd?: string[];
  Env?: string[];
  User?: string;
  WorkingDir?: string;
  Labels?: Record<string, string>;
}

/** An image as plain data: spread it to rename it or to add a layer. */
export interface Image {
  /** As a pod names it, such as `zookeeper:3.9.4`. */
  name: string;
  config: ImageConfig;
  layers: Layer[];
}

/** A JSON document as a registry stores it. */
export interface Document {
  mediaType: string;
  digest: string;
  size: number;
  text: string;
}

export const STANDARD_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** The manifest and configuration of an image. Neither holds a time or the image's name. */
export function documentsOf({ config, layers }: Image): { manifest: Document; config: Document } {
  const configuration = toDocument('application/vnd.oci.image.config.v1+json', {
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    os: 'linux',
    config,
    rootfs: { type: 'layers', diff_ids: layers.map((layer) => layer.diffId) },
  });
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const manifest = toDocument(mediaType, {
    schemaVersion: 2,
    mediaType,
    config: descriptorOf(configuration),
    layers: layers.map((layer) =>
      descriptorOf({ ...layer, mediaType: 'application/vnd.oci.image.layer.v1.tar+gzip' }),
    ),
  });
  return { manifest, config: configuration };
}

export function descriptorOf({ mediaType, digest, size }: Omit<Document, 'text'>): Omit<Document, 'text'> {
  return { mediaType, digest, size };
}

/** Splits a name the way a container runtime does when it asks a mirror, which never sees the registry host. */
export function parseName(name: string): { repository: string; tag: string } {
  const parts =
    /^(?:(?<host>localhost|[^/]*[.:][^/]*)\/)?(?<path>[a-z0-9._/-]+)(?::(?<tag>\w[\w.-]*))?$/.exec(name);
  const { host, path, tag = 'latest' } = parts?.groups ?? {};
  if (!path) throw new Error(`"${name}" is not an image name of the form [host/]repository[:tag].`);
  return { repository: host || path.includes('/') ? path : `library/${path}`, tag };
}

function toDocument(mediaType: string, value: object): Document {
  const text = JSON.stringify(value);
  return { mediaType, digest: `sha256:${hash('sha256', text)}`, size: Buffer.byteLength(text), text };
}
