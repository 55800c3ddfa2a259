import { keyOf, kinds, type KubeObject } from '@quintet/shared-k8s';
import { groupOf, isA } from '../flux/kinds.ts';

/** Names an object whatever its API version. */
export const idOf = (object: KubeObject): string =>
  `${groupOf(object)}/${object.kind}/${keyOf(object.metadata)}`;

/** Names an object for people. */
export const titleOf = ({ kind, metadata }: KubeObject): string => `${kind} ${keyOf(metadata)}`;

export const isDefinition = (object: KubeObject): boolean =>
  isA(object, { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' });

/** Namespaces and CRDs, which other objects live in: written first and deleted last. */
export const isFoundation = (object: KubeObject): boolean =>
  isA(object, kinds.Namespace) || isDefinition(object);

const compare = (a = '', b = ''): number => Number(a > b) - Number(a < b);

/** Sorts by namespace, then name, then kind. */
export const byName = (a: KubeObject, b: KubeObject): number =>
  compare(a.metadata.namespace, b.metadata.namespace) ||
  compare(a.metadata.name, b.metadata.name) ||
  compare(a.kind, b.kind);

/** How status names an object. */
export interface Reference {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

export const toReference = ({ apiVersion, kind, metadata: { namespace, name } }: KubeObject): Reference => ({
  apiVersion,
  kind,
  namespace,
  name,
});

export const fromReference = ({ apiVersion, kind, namespace, name }: Reference): KubeObject => ({
  apiVersion,
  kind,
  metadata: { namespace, name },
});
