import { duration } from '@quintet/shared-k8s';
import * as z from 'zod';

/** Schema metadata for a rule that the API server checks. */
export const celRule = (rule: string, message: string): Record<string, object[]> => ({
  'x-kubernetes-validations': [{ rule, message }],
});

/** Printable ASCII, with no user info, query or fragment. */
const HTTPS_URL = /^https:\/\/[A-Za-z0-9._:[\]-]+(\/[A-Za-z0-9._~%/:=+-]*)?$/;
const NOT_HTTPS = 'expected an https URL with no user info, query or whitespace';

export const httpsURL = z
  .string()
  .max(2048)
  .regex(HTTPS_URL, { error: NOT_HTTPS, abort: true })
  .refine((text) => URL.canParse(text), NOT_HTTPS);

const TOO_SHORT = 'expected a duration of at least 10m, such as 24h';

/** The lifetime of a token, which Kubernetes refuses under ten minutes. */
export const validity = z
  .string()
  .max(32)
  .refine((text) => (duration.safeParse(text).data ?? 0) >= 600_000, TOO_SHORT)
  .meta(celRule("duration(self) >= duration('10m')", TOO_SHORT));

export const conditionColumn = (
  name: string,
  type: string,
  field = 'status',
): { name: string; type: string; jsonPath: string } => ({
  name,
  type: 'string',
  jsonPath: `.status.conditions[?(@.type=="${type}")].${field}`,
});

export const AGE_COLUMN = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };
