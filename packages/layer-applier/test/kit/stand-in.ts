import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import {
  isRecord,
  timestamp,
  type Client,
  type Cluster,
  type Kind,
  type KubeObject,
} from '@quintet/shared-k8s';
import { gitRepository, helmRelease, type Artifact, type Manifest } from '../../src/flux/kinds.ts';
import { digestOf } from './archives.ts';

// A stand-in for Flux: it serves artifacts and marks releases ready. It runs neither Git nor Helm.

/** Serves files on loopback, and counts the requests for each. */
export class ArtifactServer {
  readonly files = new Map<string, Buffer>();
  readonly requests: string[] = [];
  /** Paths whose requests get no answer. */
  readonly silent = new Set<string>();
  readonly #server = createServer(({ url = '' }, response) => {
    this.requests.push(url);
    if (!this.silent.has(url)) response.writeHead(this.files.has(url) ? 200 : 404).end(this.files.get(url));
  });

  async start(): Promise<this> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return this;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  offer(archive: Buffer, revision?: string): Artifact {
    const digest = digestOf(archive);
    const path = `/${digest.slice(-16)}.tar.gz`;
    this.files.set(path, archive);
    return { url: this.url + path, digest, revision: revision ?? `main@sha1:${digest.slice(-40)}` };
  }

  stop(): void {
    this.#server.close().closeAllConnections();
  }
}

function statusOf({ metadata }: KubeObject, conditions: object[]): object {
  const common = { type: 'Ready', status: 'True', message: 'stand-in', lastTransitionTime: timestamp() };
  const observedGeneration = metadata.generation;
  return {
    observedGeneration,
    conditions: conditions.map((each) => ({ ...common, observedGeneration, ...each })),
  };
}

/** Says that a source offers an artifact. `ready` overrides fields of its Ready condition. */
export async function markSource(
  client: Client,
  source: KubeObject,
  artifact: Artifact,
  options: { kind?: Kind; ready?: object } = {},
): Promise<void> {
  const status = { ...statusOf(source, [{ reason: 'Succeeded', ...options.ready }]), artifact };
  await client.patch(options.kind ?? gitRepository, source.metadata, { status }, { subresource: 'status' });
}

/** Gives a release these conditions, by default Ready, for the generation that it has in `release`. */
export async function markRelease(
  client: Client,
  release: KubeObject,
  conditions: object[] = [{}],
): Promise<void> {
  const status = statusOf(
    release,
    conditions.map((each) => ({ reason: 'InstallSucceeded', ...each })),
  );
  await client.patch(helmRelease, release.metadata, { status }, { subresource: 'status' });
}

/** Marks each new generation of a release ready, or failed with `values.fail`. It leaves alone `values.manual`. */
export function playHelmController(cluster: Cluster): void {
  const releases = cluster.watch<Manifest>({ kind: helmRelease });
  releases.onChange(({ before, after }) => {
    const values = isRecord(after?.spec?.['values']) ? after.spec['values'] : {};
    if (!after || after.spec?.['suspend'] || after.metadata.deletionTimestamp || values['manual']) return;
    if (before?.metadata.generation === after.metadata.generation) return;
    const failure = { status: 'False', reason: 'UpgradeFailed', message: 'asked to fail' };
    // The release may be gone by now, or the cluster closed.
    markRelease(cluster.client, after, [values['fail'] ? failure : {}]).catch(() => {});
  });
}
