import { createHash } from 'node:crypto';

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface ManagedFields {
  manager?: string;
  operation?: string;
  apiVersion?: string;
  subresource?: string;
  fieldsType?: string;
  fieldsV1?: object;
}

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: ManagedFields[];
}

/** A Kubernetes object as it travels: plain JSON, with times as strings. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
}

/** Where objects of type `T` live in the API. */
export interface Kind<T extends KubeObject = KubeObject> {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  /** Carries the type only; never set. */
  readonly type?: T;
}

export interface ObjectName {
  name: string;
  namespace?: string | undefined;
}

/** The key of caches and queues: `namespace/name`, or `name` alone at cluster scope. */
export function keyOf({ namespace, name }: ObjectName): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function isKind(object: Pick<KubeObject, 'apiVersion' | 'kind'>, kind: Kind): boolean {
  return object.kind === kind.kind && object.apiVersion === kind.apiVersion;
}

export function controllerOf(object: KubeObject): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find((owner) => owner.controller);
}

export function isTerminating(object: KubeObject | undefined): boolean {
  return object?.metadata.deletionTimestamp !== undefined;
}

/** A reference to `owner` that does not claim control. */
export function ownerReference({ apiVersion, kind, metadata }: KubeObject): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid ?? '' };
}

/** The reference that makes `owner` an object's controller. */
export function controllerReference(owner: KubeObject): OwnerReference {
  return { ...ownerReference(owner), controller: true, blockOwnerDeletion: true };
}

/** Sorts the oldest first, and those of one second by namespace and name. */
export function byAge(a: KubeObject, b: KubeObject): number {
  const rank = ({ metadata }: KubeObject): string =>
    `${metadata.creationTimestamp} ${metadata.namespace} ${metadata.name}`;
  return rank(a) < rank(b) ? -1 : 1;
}

/** Orders two resource versions of one kind. One that is not a number is older than any that is. */
export function compareVersions(a: string | undefined, b: string | undefined): number {
  const parse = (version = ''): bigint => (/^\d+$/.test(version) ? BigInt(version) : -1n);
  return Math.sign(Number(parse(a) - parse(b)));
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A short hash of a JSON value, the same whatever the order of its keys. */
export function fingerprint(value: unknown): string {
  const text = JSON.stringify(value ?? null, (_key, item: unknown) =>
    isRecord(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
  return createHash('sha256').update(text).digest('hex').slice(0, 20);
}

/** A time as Kubernetes writes it: RFC 3339, to the second. */
export function timestamp(time = new Date()): string {
  return `${time.toISOString().slice(0, 19)}Z`;
}

/** Encodes as a Secret's `data` is. */
export const toBase64 = (data: string | Uint8Array): string => Buffer.from(data).toString('base64');

/** The text of a Secret's value, less any byte order mark. Empty for a missing one. */
export const fromBase64 = (encoded = ''): string => new TextDecoder().decode(Buffer.from(encoded, 'base64'));
