import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { printManifests } from '@quintet/shared-k8s';
import { pack } from 'tar-stream';

/** By path: text, or objects to write as YAML. */
export type Files = Record<string, string | Buffer | object[]>;

export const bytesOf = (content: Files[string]): Buffer =>
  Buffer.from(Array.isArray(content) ? printManifests(content) : content);

export const digestOf = (bytes: Buffer, algorithm = 'sha256'): string =>
  `${algorithm}:${createHash(algorithm).update(bytes).digest('hex')}`;

/** A gzipped tar. Equal files give equal bytes. */
export async function archiveOf(files: Files, links: Record<string, string> = {}): Promise<Buffer> {
  const tar = pack();
  const mtime = new Date(0);
  for (const [name, linkname] of Object.entries(links)) tar.entry({ name, linkname, type: 'symlink', mtime });
  for (const [name, content] of Object.entries(files)) tar.entry({ name, mtime }, bytesOf(content));
  tar.finalize();
  return gzipSync(await buffer(tar as AsyncIterable<Buffer>));
}

const TEMPLATE = `{{- if .Values.fail }}{{ fail "asked to fail" }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  values: {{ toJson .Values | quote }}
{{- with .Values.fullnameOverride }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ . }}}
spec:
  replicas: 0
  selector: {matchLabels: {app: {{ . }}}}
  template:
    metadata: {labels: {app: {{ . }}}}
    spec: {containers: [{name: main, image: busybox}]}
{{- end }}
`;

/**
 * The files of a chart repository. Each chart installs one ConfigMap of its values, or fails with `fail: true`.
 * `fullnameOverride` adds a Deployment with no pods, for post-renderers to patch.
 */
export async function chartRepository(names: string[]): Promise<Record<string, Buffer>> {
  const files: Record<string, Buffer> = {};
  const entries: Record<string, object[]> = {};
  for (const name of names) {
    const chart = { apiVersion: 'v2', name, version: '6.0.0' };
    files[`${name}.tgz`] = await archiveOf({
      [`${name}/Chart.yaml`]: [chart],
      [`${name}/templates/values.yaml`]: TEMPLATE,
    });
    entries[name] = [{ ...chart, urls: [`${name}.tgz`] }];
  }
  return { ...files, 'index.yaml': bytesOf([{ apiVersion: 'v1', entries }]) };
}
