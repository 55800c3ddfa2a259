import type { Kind, Metadata } from '@quintet/shared-k8s';
import type { EnvVar, Labels } from '../api/fields.ts';
import type { Manifest } from '../api/kinds.ts';
import { REVISION_LABEL, type Plane } from '../plane.ts';

export type Make = (kind: Kind, name: string, body?: object, more?: Partial<Metadata>) => Manifest;

/** Makes objects that carry `labels` and the control plane's revision, by default in its namespace. */
export function maker(plane: Plane, labels: Labels, namespace = plane.namespace): Make {
  return ({ apiVersion, kind, namespaced }, name, body, more) => ({
    apiVersion,
    kind,
    metadata: {
      name,
      namespace: namespaced ? namespace : undefined,
      ...more,
      labels: { ...labels, ...more?.labels, [REVISION_LABEL]: plane.revision },
    },
    ...body,
  });
}

/** The items, if the condition holds. */
export function only<T>(condition: unknown, ...items: T[]): T[] {
  return condition ? items : [];
}

/** Undefined for an empty list or map, which the API server would not store. */
export function filled<T extends object>(collection: T | undefined): T | undefined {
  return collection && Object.keys(collection).length > 0 ? collection : undefined;
}

export const field = (fieldPath: string): Partial<EnvVar> => ({ valueFrom: { fieldRef: { fieldPath } } });
export const share = (resource: string): Partial<EnvVar> => ({
  valueFrom: { resourceFieldRef: { resource, divisor: '1' } },
});

/** An environment, without the variables that are undefined. Those of `extra` replace their namesakes. */
export function environment(
  variables: Record<string, string | number | boolean | Partial<EnvVar> | undefined>,
  extra: EnvVar[] = [],
): EnvVar[] {
  const own = Object.entries(variables).flatMap(([name, value]) =>
    value === undefined ? [] : { name, ...(typeof value === 'object' ? value : { value: String(value) }) },
  );
  return [...new Map([...own, ...extra].map((variable) => [variable.name, variable])).values()];
}

/** A volume, and where the pod's one container mounts it. */
export interface Mounted {
  name: string;
  path: string;
  source: object;
  options?: { readOnly?: true; mountPropagation?: string };
}

export const volumesOf = (all: Mounted[]): object[] => all.map(({ name, source }) => ({ name, ...source }));
export const mountsOf = (all: Mounted[]): object[] =>
  all.map(({ name, path, options }) => ({ name, mountPath: path, ...options }));
