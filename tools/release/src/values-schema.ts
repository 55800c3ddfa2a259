import * as z from 'zod';

/** A Kubernetes type, which the API server checks. */
const object = z.looseObject({});
const objects = z.array(object);
const strings = z.record(z.string(), z.string());
const namespace = z.string().regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/);

const networkPolicy = z.strictObject({ enabled: z.boolean(), metricsFrom: objects.optional() });

const common = z
  .strictObject({
    imagePullSecrets: z.array(z.strictObject({ name: z.string() })),
    watchNamespaces: z.array(namespace),
    args: z.array(z.string()),
    env: z.array(
      z.strictObject({ name: z.string(), value: z.string().optional(), valueFrom: object.optional() }),
    ),
    resources: z.strictObject({ requests: object, limits: object, claims: objects }).partial(),
    podAnnotations: strings,
    nodeSelector: strings,
    tolerations: objects,
    affinity: object,
    priorityClassName: z.string(),
    volumes: objects,
    volumeMounts: objects,
    // Helm adds these two itself, for the library chart and when this one is a subchart.
    quintet: object,
    global: object,
    // For a parent chart's condition.
    enabled: z.boolean(),
  })
  .partial()
  .extend({
    image: z.strictObject({
      repository: z.string().min(1),
      // `--set image.tag=1` gives a number.
      tag: z.union([z.string(), z.int()]).optional(),
      pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
    }),
    replicas: z.int().min(0),
    crds: z.strictObject({ install: z.boolean() }),
    networkPolicy,
    serviceMonitor: z.strictObject({
      enabled: z.boolean(),
      labels: strings.optional(),
      interval: z.string().regex(/^(\d+[hms])+$/),
    }),
  });

const particular: Record<string, z.ZodRawShape> = {
  'layer-applier': {
    extraRules: objects.optional(),
    networkPolicy: networkPolicy.extend({ fluxNamespace: namespace.or(z.literal('')).optional() }),
  },
};

/** The values.schema.json of an operator's chart. It refuses unknown keys, so that a misspelt one is not ignored. */
export const valuesSchemaOf = (operator: string): object =>
  z.toJSONSchema(common.extend(particular[operator] ?? {}), { target: 'draft-7' });
