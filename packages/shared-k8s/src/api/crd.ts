import * as z from 'zod';
import { isRecord, type KubeObject } from './objects.ts';
import { commonStatus, type ResourceKind } from './resource.ts';

type Schema = Record<string, unknown>;

const NOT_IN_CRDS = ['$schema', 'readOnly', 'examples', 'deprecated', 'propertyNames'];

const DEFAULT_COLUMNS = [
  { name: 'Ready', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
  { name: 'Status', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].message' },
  { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
];

function isIntOrString(options: unknown): boolean {
  if (!Array.isArray(options)) return false;
  const types = options.map((option: Schema) => String(option['type']));
  return types.toSorted().join() === 'integer,string';
}

/** Rewrites zod's OpenAPI output into the structural subset that CRDs allow. */
function structural(source: Schema, path: string): Schema {
  const { anyOf, additionalProperties: extra, properties, items, ...schema } = source;
  for (const key of NOT_IN_CRDS) delete schema[key];
  if (schema['minimum'] === Number.MIN_SAFE_INTEGER) delete schema['minimum'];
  if (schema['maximum'] === Number.MAX_SAFE_INTEGER) delete schema['maximum'];

  if (isIntOrString(anyOf)) return { ...schema, 'x-kubernetes-int-or-string': true };
  if (anyOf ?? schema['oneOf'] ?? schema['$ref']) {
    throw new Error(`${path}: a CRD cannot hold a union or a recursive schema; use optional fields`);
  }
  if (isRecord(items)) schema['items'] = structural(items, `${path}[]`);
  if (isRecord(properties) && Object.keys(properties).length > 0) {
    schema['properties'] = Object.fromEntries(
      Object.entries(properties).map(([name, child]) => [
        name,
        structural(child as Schema, `${path}.${name}`),
      ]),
    );
  }
  const open = isRecord(extra) && Object.keys(extra).length === 0;
  if (open || !schema['type']) schema['x-kubernetes-preserve-unknown-fields'] = true;
  else if (isRecord(extra)) schema['additionalProperties'] = structural(extra, `${path}[]`);
  return schema;
}

/** The CustomResourceDefinition of a kind. */
export function crdOf(resource: ResourceKind): KubeObject & { spec: object } {
  const [group, version] = resource.apiVersion.split('/');
  const root = z.object({
    apiVersion: z.string().optional().describe(`Always ${resource.apiVersion}.`),
    kind: z.string().optional().describe(`Always ${resource.kind}.`),
    metadata: z.object({}).optional(),
    spec: resource.spec.description ? resource.spec : resource.spec.describe('What is wanted.'),
    status: commonStatus
      .extend(resource.status?.shape ?? {})
      .optional()
      .describe('What the operator last observed.'),
  });
  const schema = z.toJSONSchema(root, { target: 'openapi-3.0', io: 'input' });
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${resource.plural}.${group}` },
    spec: {
      group,
      scope: resource.namespaced ? 'Namespaced' : 'Cluster',
      names: {
        kind: resource.kind,
        listKind: `${resource.kind}List`,
        plural: resource.plural,
        singular: resource.kind.toLowerCase(),
        shortNames: resource.shortNames,
      },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {}, scale: resource.scale },
          additionalPrinterColumns: resource.columns ?? DEFAULT_COLUMNS,
          schema: {
            openAPIV3Schema: {
              description: resource.description,
              ...structural(schema, resource.kind),
              'x-kubernetes-validations': resource.rules,
            },
          },
        },
      ],
    },
  };
}
