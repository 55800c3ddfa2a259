import { isRecord, type KubeObject } from '../api/objects.ts';
import { isLargeInteger } from './integers.ts';
import { appliedFields, type FieldSet } from './managed-fields.ts';

const isLeaf = (fields: FieldSet): boolean => Object.keys(fields).length === 0;

/** Whether `live` has every value of `wanted`, allowing for the empty values that the server drops. */
function contains(wanted: unknown, live: unknown): boolean {
  if (isLargeInteger(wanted)) return Number(wanted.rawJSON) === live;
  if (Array.isArray(wanted)) {
    const items: unknown[] = Array.isArray(live) ? live : [];
    return wanted.length === items.length && wanted.every((item, index) => contains(item, items[index]));
  }
  if (!isRecord(wanted)) return wanted === live || wanted === undefined || (!wanted && live === undefined);
  return Object.entries(wanted).every(([key, value]) =>
    contains(value, isRecord(live) ? live[key] : undefined),
  );
}

function listIntact(wanted: unknown[], live: unknown, fields: FieldSet): boolean {
  const keyed = Object.keys(fields)
    .filter((step) => step.startsWith('k:'))
    .map((step) => ({ step, keys: Object.entries(JSON.parse(step.slice(2)) as object) }));
  return wanted.every((item) => {
    if (!isRecord(item)) return `v:${JSON.stringify(item)}` in fields;
    // An item may leave out a key that has a default, such as a port's protocol.
    const candidates = keyed.filter(({ keys }) =>
      keys.every(([key, value]) => (item[key] ?? value) === value),
    );
    return candidates.some(({ step, keys }) => {
      const items = (Array.isArray(live) ? live : []) as Record<string, unknown>[];
      const liveItem = items.find((other) => keys.every(([key, value]) => other[key] === value));
      return intact(item, liveItem, fields[step]);
    });
  });
}

function intact(wanted: unknown, live: unknown, fields: FieldSet | undefined): boolean {
  if (wanted === undefined || wanted === null) return true;
  if (Array.isArray(wanted)) {
    if (!fields) return wanted.length === 0;
    return isLeaf(fields) || listIntact(wanted, live, fields);
  }
  if (!isRecord(wanted) || isLargeInteger(wanted)) return fields !== undefined || wanted === live;
  if (!fields) return Object.values(wanted).every((value) => intact(value, undefined, undefined));
  // A leaf is either an atomic map, or an open one whose every key someone else has taken.
  if (isLeaf(fields)) return contains(wanted, live);
  return Object.entries(wanted).every(([key, value]) =>
    intact(value, isRecord(live) ? live[key] : undefined, fields[`f:${key}`]),
  );
}

/**
 * Whether someone has changed or removed a field since `applied` was applied. The server takes such a
 * field out of our field set, so ownership tells; comparing values would mistake defaults, canonical
 * quantities and admission webhooks for drift.
 */
export function hasDrifted(applied: KubeObject, live: KubeObject): boolean {
  const { labels, annotations, ownerReferences, finalizers } = applied.metadata;
  const metadata = { labels, annotations, ownerReferences, finalizers };
  return !intact({ ...applied, metadata, status: undefined }, live, appliedFields(live));
}
