import type { Kind, KubeObject, Metadata, Resource } from '@quintet/shared-k8s';
import { conditionOf } from '@quintet/shared-k8s';

export const base64 = (text: string): string => Buffer.from(text).toString('base64');
export const unbase64 = (encoded = ''): string => new TextDecoder().decode(Buffer.from(encoded, 'base64'));

/** The start of an object of a kind. */
export const header = ({ apiVersion, kind }: Kind, metadata: Metadata): KubeObject => ({
  apiVersion,
  kind,
  metadata,
});

export const labelOf = (object: KubeObject | undefined, key: string): string | undefined =>
  object?.metadata.labels?.[key];
export const annotationOf = (object: KubeObject | undefined, key: string): string | undefined =>
  object?.metadata.annotations?.[key];
export const namespaceOf = ({ metadata }: KubeObject): string => metadata.namespace ?? '';
export const isTerminating = (object: KubeObject | undefined): boolean =>
  object?.metadata.deletionTimestamp !== undefined;
export const hasFinalizer = ({ metadata }: KubeObject, name: string): boolean =>
  metadata.finalizers?.includes(name) ?? false;
export const isTrue = (resource: Resource | undefined, type: string): boolean =>
  conditionOf(resource, type)?.status === 'True';

/** Milliseconds since a time. NaN, which fails every comparison, where there is none. */
export const since = (time: string | undefined): number => Date.now() - Date.parse(time ?? '');

/** Sorts the oldest first, and those of one second by name. */
export function byAge(a: KubeObject, b: KubeObject): number {
  const rank = ({ metadata }: KubeObject): string => `${metadata.creationTimestamp} ${metadata.name}`;
  return rank(a) < rank(b) ? -1 : 1;
}

/** An object cut down for a cache: its identity, and the labels and annotations named. */
export function slim(object: KubeObject, keys: string[] = []): KubeObject {
  const { name, namespace, uid, resourceVersion, creationTimestamp, deletionTimestamp } = object.metadata;
  const pick = (all: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(all).filter(([key]) => keys.includes(key)));
  return {
    apiVersion: object.apiVersion,
    kind: object.kind,
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      creationTimestamp,
      deletionTimestamp,
      labels: pick(object.metadata.labels),
      annotations: pick(object.metadata.annotations),
    },
  };
}
