import type { Pod } from '@quintet/shared-k8s';
import * as z from 'zod';

export type PodSpec = NonNullable<Pod['spec']>;
export type Container = PodSpec['containers'][number];

/** As in the Go operator, zero and the empty string mean "use the default". */
export function orDefault<T extends string | number>(
  schema: z.ZodType<T, T>,
  fallback: T,
): z.ZodPrefault<z.ZodType<T, T>> {
  return schema.transform((value) => value || fallback).prefault(fallback as never) as z.ZodPrefault<
    z.ZodType<T, T>
  >;
}

/** A Kubernetes type that is passed through. The API server checks it when the child is written. */
export function passedThrough<T>(): z.ZodType<T> {
  return z.looseObject({}) as unknown as z.ZodType<T>;
}

export function listOf<T>(description: string): z.ZodOptional<z.ZodArray<z.ZodType<T>>> {
  return z.array(passedThrough<T>()).optional().describe(description);
}

const DNS_NAME = /^[a-z\d]([-a-z\d]{0,61}[a-z\d])?(\.[a-z\d]([-a-z\d]{0,61}[a-z\d])?)*$/;
const LABEL_WORD = /^[a-z\d]([-\w.]{0,61}[a-z\d])?$/i;

export function isDnsName(text: string): boolean {
  return text.length <= 253 && DNS_NAME.test(text);
}

function isQualifiedName(key: string): boolean {
  const [name = '', prefix, extra] = key.split('/').reverse();
  return extra === undefined && LABEL_WORD.test(name) && (prefix === undefined || isDnsName(prefix));
}

const key = z.string().refine(isQualifiedName, 'not a valid key');
const labelValue = z.string().refine((value) => !value || LABEL_WORD.test(value), 'not a valid label value');

export const labels = z.record(key, labelValue).optional();
export const annotations = z.record(key, z.string()).optional();

/** An empty object or list counts as left out. */
export function given<T extends object>(value: T | undefined): T | undefined {
  return value && Object.keys(value).length > 0 ? value : undefined;
}
