import { readFileSync } from 'node:fs';
import { parseAst } from 'rolldown/parseAst';

/** A structural schema, as a CRD holds it. */
export interface Schema {
  type?: string;
  enum?: string[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema;
  items?: Schema;
  'x-kubernetes-int-or-string'?: true;
  'x-kubernetes-preserve-unknown-fields'?: true;
}

/** The few fields of the syntax tree that these declarations use. */
interface Syntax {
  type: string;
  optional: boolean;
  key: { value: string };
  literal: { value: string };
  types: [Syntax, ...Syntax[]];
  members: Syntax[];
  typeAnnotation: Syntax;
  typeArguments: { params: [Syntax] };
  declaration?: { type: string; body: { body: Syntax[] } };
}

const OPEN: Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

/** TypeScript has one number type. These fields are the fractions; all others are integers. */
const FRACTIONS = new Set(['value', 'randomSamplingPercentage', 'aggression', 'minimumPercent', 'percent']);

function objectSchema(members: Syntax[]): Schema {
  const [first] = members;
  if (!first) return OPEN;
  if (first.type === 'TSIndexSignature') {
    return { type: 'object', additionalProperties: schemaOf(first.typeAnnotation, '') };
  }
  const required = members.filter(({ optional }) => !optional).map(({ key }) => key.value);
  const fields = members.map(({ key, typeAnnotation }) => [key.value, schemaOf(typeAnnotation, key.value)]);
  return { type: 'object', properties: Object.fromEntries(fields), ...(required.length > 0 && { required }) };
}

function schemaOf(node: Syntax, field: string): Schema {
  switch (node.type) {
    case 'TSTypeAnnotation':
      return schemaOf(node.typeAnnotation, field);
    case 'TSStringKeyword':
      return { type: 'string' };
    case 'TSBooleanKeyword':
      return { type: 'boolean' };
    case 'TSNumberKeyword':
      return { type: FRACTIONS.has(field) ? 'number' : 'integer' };
    case 'TSLiteralType':
      return { type: 'string', enum: [node.literal.value] };
    case 'TSUnionType':
      return node.types.every(({ type }) => type === 'TSLiteralType')
        ? { type: 'string', enum: node.types.map(({ literal }) => literal.value) }
        : { 'x-kubernetes-int-or-string': true };
    case 'TSTypeReference':
      return { type: 'array', items: schemaOf(node.typeArguments.params[0], field) };
    case 'TSIntersectionType':
      // The first part has every field; the rest say which exclude each other, which istiod checks.
      return schemaOf(node.types[0], field);
    case 'TSTypeLiteral':
      return objectSchema(node.members);
    default:
      throw new Error(`${field}: no schema for ${node.type}`);
  }
}

/** The schemas of `spec` and `status` of a kind, read from its type declaration in @kubernetes-models/istio. */
export function declaredFields(apiVersion: string, kind: string): { spec: Schema; status: Schema } {
  const module = import.meta.resolve(`@kubernetes-models/istio/${apiVersion}/${kind}`);
  const source = readFileSync(new URL(`${kind}.d.ts`, module), 'utf8');
  const statements = parseAst(source, { lang: 'dts' }).body as unknown as Syntax[];
  const fields = statements.find(({ declaration }) => declaration?.type === 'TSInterfaceDeclaration');
  const field = (name: string): Schema => {
    const member = fields?.declaration?.body.body.find(({ key }) => key.value === name);
    if (!member) throw new Error(`${kind} declares no ${name}`);
    return schemaOf(member.typeAnnotation, name);
  };
  return { spec: field('spec'), status: field('status') };
}
