import { isIP } from 'node:net';
import { duration, type Pod } from '@quintet/shared-k8s';
import * as z from 'zod';

export type PodSpec = NonNullable<Pod['spec']>;
export type Container = PodSpec['containers'][number];
export type EnvVar = NonNullable<Container['env']>[number];
export type Labels = Record<string, string>;

type Defaulted<T extends z.ZodType> = z.ZodType<z.output<T>, z.input<T> | undefined>;

/** A default that the operator applies in memory. zod's own would go into the CRD, and so into stored specs. */
export function or<T extends z.ZodType>(schema: T, fallback: z.output<T>): Defaulted<T> {
  return schema.optional().transform((value) => value ?? fallback) as Defaulted<T>;
}

/** A string whose default also replaces the empty one, as in the Go operator. */
export function text(
  fallback: string,
  schema: z.ZodType<string> = z.string(),
): z.ZodType<string, string | undefined> {
  return or(z.string(), '')
    .transform((value): unknown => value || fallback)
    .pipe(schema);
}

/** An object that may be left out, and then has the defaults of its fields. */
export function optionalObject<T extends z.ZodObject>(schema: T): Defaulted<T> {
  return schema.optional().transform((value) => value ?? schema.parse({})) as Defaulted<T>;
}

export function block<Shape extends z.ZodRawShape>(
  shape: Shape,
): Defaulted<z.ZodObject<Shape, z.core.$strict>> {
  return optionalObject(z.strictObject(shape));
}

export const flag = (fallback: boolean): Defaulted<z.ZodBoolean> => or(z.boolean(), fallback);
export const list = <T extends z.ZodType>(item: T): Defaulted<z.ZodArray<T>> => or(z.array(item), []);

/** A Kubernetes type that is passed through. The API server checks it when the child is written. */
export const opaque = <T = Record<string, unknown>>(): z.ZodType<T> =>
  z.looseObject({}) as z.ZodType as z.ZodType<T>;

export const NO_EFFECT = 'No longer has any effect.';

/** Settings of something that Istio no longer has. They are accepted, and reported if they were changed. */
export const dead = z.looseObject({}).optional().describe(NO_EFFECT);

const LABEL = '[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?';
const WORD = '[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?';

/** Checked by the operator and not by the CRD, so that objects stored by the Go operator stay writable. */
export function matching(pattern: string, expected: string): z.ZodString {
  const whole = new RegExp(`^(?:${pattern})$`);
  return z.string().refine((value) => whole.test(value), `expected ${expected}`);
}

export const dnsLabel = matching(LABEL, 'a DNS label: up to 63 lower-case letters, digits and dashes');
export const dnsName = matching(`${LABEL}(\\.${LABEL})*`, 'a DNS name');
export const word = matching(WORD, 'up to 63 letters, digits, dashes, dots and underscores');
export const clusterId = matching(
  '[A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?',
  'up to 63 letters, digits and dashes',
);
export const hostPort = matching(
  '(\\[[\\da-fA-F:]+\\]|\\$\\(HOST_IP\\)|[-\\w.]+):\\d{1,5}',
  'host:port',
).refine((value) => Number(value.split(':').at(-1)) <= 65_535, 'expected a port up to 65535');
export const port = z.int().min(1).max(65_535);
export const logScopes = matching(
  '([-\\w]+:)?(debug|info|warn|error|fatal|none)(,([-\\w]+:)?(debug|info|warn|error|fatal|none))*',
  'levels such as default:info,ads:debug',
);

const key = matching(`(${LABEL}(\\.${LABEL})*/)?${WORD}`, 'a valid key');
export const labels = or(z.record(key, matching(`(${WORD})?`, 'a label value')), {});
export const annotations = or(z.record(key, z.string()), {});

/** A duration as Istio takes it: whole milliseconds, and at least `minMs`. */
export function meshDuration(minMs: number): z.ZodString {
  return z.string().refine((value) => {
    const ms = duration.safeParse(value).data;
    return ms !== undefined && ms >= minMs && Math.abs(ms - Math.round(ms)) < 1e-6;
  }, `expected a duration such as 30s, in whole milliseconds and at least ${minMs}ms`);
}

function commaSeparated(isItem: (item: string) => boolean, expected: string): z.ZodString {
  return z
    .string()
    .refine(
      (value) => !value || value.split(',').every((item) => isItem(item.trim())),
      `expected ${expected}, separated by commas`,
    );
}

export function isCidr(range: string): boolean {
  const [, address = '', bits] = /^(.+)\/(\d+)$/.exec(range) ?? [];
  return Number(bits) <= ({ 4: 32, 6: 128 }[isIP(address)] ?? -1);
}

export const ipRanges = commaSeparated((item) => item === '*' || isCidr(item), 'CIDR ranges');
export const portNumbers = commaSeparated(
  (item) => /^\d+$/.test(item) && Number(item) <= 65_535,
  'port numbers',
);

const quantities = z.record(
  z.string(),
  z
    .union([z.int(), z.string()])
    .refine(
      (value) => /^\+?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/.test(String(value)),
      'expected a quantity such as 100m or 128Mi',
    ),
);

export const resources = z
  .strictObject({
    requests: quantities.optional().describe('What the container is sure to get, such as cpu: 100m.'),
    limits: quantities.optional().describe('The most that it may use.'),
  })
  .optional();
export type Resources = NonNullable<z.output<typeof resources>>;

export const envVars = list(
  z.strictObject({
    name: z.string().min(1).describe('The name of the variable.'),
    value: z.string().optional().describe('Its value.'),
    valueFrom: opaque<NonNullable<EnvVar['valueFrom']>>()
      .optional()
      .describe('Where its value comes from, as in a pod.'),
  }),
);

export const podSettings = {
  resources: resources.describe('Requests and limits of the container.'),
  nodeSelector: labels.describe('Labels that the node must have.'),
  affinity: opaque().optional().describe("The pod's affinity."),
  tolerations: z.array(opaque()).optional().describe("The pod's tolerations."),
  podAnnotations: annotations.describe('Further annotations of the pod.'),
  securityContext: opaque()
    .optional()
    .describe("The container's security context. Default: user 1337, no privileges."),
  additionalEnvVars: envVars.describe(
    "Variables that are added, or replace the operator's of the same name.",
  ),
};

export type PodSettings = z.output<z.ZodObject<typeof podSettings>>;

export interface Scale {
  replicaCount: number;
  minReplicas: number;
  maxReplicas?: number | undefined;
}

export const scale = {
  replicaCount: or(z.int().min(0), 1).describe('Replicas, where no autoscaler sets them. Default 1.'),
  minReplicas: or(z.int().min(0), 1).describe("The autoscaler's minimum. Default 1."),
  maxReplicas: z
    .int()
    .min(0)
    .optional()
    .describe("The autoscaler's maximum. Default 5 for istiod, 1 for a gateway."),
};

/** Refuses bounds that no autoscaler can have. */
export function checkScale(defaultMax: number): (given: Scale, context: z.RefinementCtx) => void {
  return ({ minReplicas, maxReplicas = defaultMax }, context) => {
    if (minReplicas <= maxReplicas) return;
    context.addIssue({
      code: 'custom',
      path: ['minReplicas'],
      message: `is above maxReplicas (${maxReplicas})`,
    });
  };
}

export const planeReference = z
  .strictObject({
    name: z.string().optional().describe('Its name.'),
    namespace: z.string().optional().describe('Its namespace.'),
  })
  .optional()
  .describe('The Istio that this belongs to. Default: the oldest.');
