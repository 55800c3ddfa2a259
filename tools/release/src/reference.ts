export interface Schema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema;
  items?: Schema;
  'x-kubernetes-int-or-string'?: boolean;
}

export interface Crd {
  spec: {
    group: string;
    scope: string;
    names: { kind: string; plural: string; shortNames?: string[] };
    versions: [
      { name: string; additionalPrinterColumns: { name: string }[]; schema: { openAPIV3Schema: Schema } },
    ];
  };
}

export interface Field {
  path: string;
  schema: Schema;
  isRequired: boolean;
}

/** Every field under a schema, parents first. `[]` in a path stands for a list's items, and `*` for a map's. */
export function fieldsOf(
  { items, additionalProperties, properties = {}, required }: Schema,
  path = '',
): Field[] {
  if (items) return fieldsOf(items, `${path}[]`);
  if (additionalProperties) return fieldsOf(additionalProperties, `${path}.*`);
  return Object.entries(properties).flatMap(([name, schema]) => {
    const field = {
      path: path ? `${path}.${name}` : name,
      schema,
      isRequired: required?.includes(name) ?? false,
    };
    return [field, ...fieldsOf(schema, field.path)];
  });
}

const code = (value: unknown): string =>
  `\`${typeof value === 'string' && value ? value : JSON.stringify(value)}\``;
const prose = (text = ''): string => text.replaceAll(/[<*|\\]/g, '\\$&');

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.map(code).join(', ');
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  if (schema.additionalProperties) return `map of ${typeOf(schema.additionalProperties)}`;
  return schema['x-kubernetes-int-or-string'] ? 'integer or string' : (schema.type ?? 'any');
}

function rowOf({ path, schema, isRequired }: Field): string {
  const notes = [
    prose(schema.description),
    isRequired && 'Required.',
    schema.default !== undefined && `Default ${code(schema.default)}.`,
  ];
  return `| ${code(path)} | ${typeOf(schema)} | ${notes.filter(Boolean).join(' ')} |`;
}

function sectionOf({ spec: { group, scope, names, versions } }: Crd): string {
  const [{ name, additionalPrinterColumns: columns, schema }] = versions;
  const fields = fieldsOf(schema.openAPIV3Schema).filter(({ path }) => /^(spec|status)\./.test(path));
  return `## ${names.kind}

${prose(schema.openAPIV3Schema.description)}

- API: ${code(`${group}/${name}`)}, ${scope === 'Cluster' ? 'cluster-wide' : 'namespaced'}
- Names for kubectl: ${[names.plural, ...(names.shortNames ?? [])].map(code).join(', ')}
- Columns: ${columns.map((column) => column.name).join(', ')}

| field | type | meaning |
|---|---|---|
${fields.map(rowOf).join('\n')}
`;
}

/** An operator's reference page, from its CRDs and its `--help`. */
export const referenceOf = (operator: string, crds: Crd[], help: string): string => `# ${operator} reference

\`make generate\` writes this page from the schemas. [The operator's page](../${operator}.md) has tasks and conditions.

${crds.map(sectionOf).join('\n')}
## Command

\`\`\`text
${help}
\`\`\`
`;
