import * as fc from 'fast-check';

/** A part of a CRD's schema, which is generated from the operator's zod schema. */
export interface Schema {
  type?: string;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  additionalProperties?: Schema;
}

export interface Field {
  path: string[];
  schema: Schema;
}

/** Every field that has no named fields of its own. */
export function fieldsOf(schema: Schema, path: string[] = []): Field[] {
  if (!schema.properties) return [{ path, schema }];
  return Object.entries(schema.properties).flatMap(([name, child]) => fieldsOf(child, [...path, name]));
}

/** The merge patch that sets a field. Null unsets it. */
export const patchOf = (path: string[], value: unknown): object =>
  ['spec', ...path].reduceRight((inner, name) => ({ [name]: inner }), value) as object;

const PLAUSIBLE = ['a', 'blue', 'kube-system', '15m', '1Gi', '1', 'true', 'https://example.test'];
const HOSTILE = [
  '',
  ' ',
  '../kube-system/x',
  '$(id)`id`',
  '{{ . }}',
  'a\nb: c',
  'a,b=c',
  '%2e',
  '\u0000',
  'é😀',
  '__proto__',
  'x'.repeat(300),
];
const text = fc.oneof(fc.constantFrom(...PLAUSIBLE), fc.constantFrom(...HOSTILE));
const integer = fc.constantFrom(-1, 0, 1, 2, 3, 8443, 2 ** 31, 2 ** 53 - 1);

/** Values of a field's type, valid and not. */
export function valuesOf(schema: Schema): fc.Arbitrary<unknown> {
  const { type, properties, required = [], items = {}, additionalProperties = {} } = schema;
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (type === 'boolean') return fc.boolean();
  if (type === 'integer' || type === 'number') return integer;
  if (type === 'string') return text;
  if (type === 'array') return fc.array(valuesOf(items), { maxLength: 2 });
  if (type !== 'object') return fc.oneof(text, integer);
  if (!properties) return fc.dictionary(text, valuesOf(additionalProperties), { maxKeys: 2 });
  const fields = Object.entries(properties).map(([name, child]) => [name, valuesOf(child)] as const);
  return fc.record(Object.fromEntries(fields), { requiredKeys: required });
}

/** Most of what etcd stores in one object. */
const HUGE_BYTES = 1_200_000;
/** The API server records the manager of each key as well, and takes seconds for more. */
const HUGE_COUNT = 10_000;

function item(schema: Schema, index: number): unknown {
  const { type, properties = {}, required = [] } = schema;
  if (schema.enum) return schema.enum[0];
  if (type === 'integer' || type === 'number') return index + 1;
  if (type === 'boolean') return true;
  if (type === 'array') return [];
  if (type !== 'object') return `item-${index}`;
  const names = required.length > 0 ? required : ['name'];
  return Object.fromEntries(names.map((name) => [name, item(properties[name] ?? {}, index)]));
}

/** A huge value for a field, or undefined if its type has none. Patterns are slowest on text that fails at its end. */
export function hugeValue({ type, enum: choices, items = {}, additionalProperties = {} }: Schema): unknown {
  const indexes = (): number[] => Array.from({ length: HUGE_COUNT }, (_, index) => index);
  if (type === 'string' && !choices) return `${'1'.repeat(HUGE_BYTES)}!`;
  if (type === 'array') return indexes().map((index) => item(items, index));
  if (type !== 'object') return undefined;
  return Object.fromEntries(indexes().map((index) => [`key-${index}`, item(additionalProperties, index)]));
}
