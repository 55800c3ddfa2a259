import { brotliCompressSync } from 'node:zlib';
import { MINORS, type Minor } from '../minors.ts';
import { CATALOG, type Entry } from './catalog.ts';
import { declaredFields, type Schema } from './declarations.ts';

/** The `spec` and `status` of each kind, by minor. */
export type Schemas = Record<Minor, Record<string, { spec: Schema; status: Schema }>>;

const string: Schema = { type: 'string' };
const integer: Schema = { type: 'integer' };
const boolean: Schema = { type: 'boolean' };
const listOf = (items: Schema): Schema => ({ type: 'array', items });
const objectOf = (properties: Record<string, Schema>): Schema => ({ type: 'object', properties });
const OPERATIONS = [
  'INVALID',
  'MERGE',
  'ADD',
  'REMOVE',
  'INSERT_BEFORE',
  'INSERT_AFTER',
  'INSERT_FIRST',
  'REPLACE',
];

/** Fields that the declarations lack or cannot tell, by the minor that has them and the path of their parent. */
const ADDITIONS: Record<Minor, [RegExp, Record<string, Schema>][]> = {
  '1.30': [
    [/^AuthorizationPolicy.*\.source$/, { trustDomains: listOf(string), notTrustDomains: listOf(string) }],
    [/^Telemetry\.tracing$/, { disableContextPropagation: boolean }],
    [/\.fault\.delay$/, { percent: integer }],
  ],
  '1.31': [
    [/onnectionPool\.http$/, { http2KeepAlive: objectOf({ interval: string, timeout: string }) }],
    [
      /\.loadBalancer$/,
      {
        zoneAwareLbSetting: objectOf({
          enabled: boolean,
          failover: listOf(objectOf({ from: string, to: string })),
          failoverPriority: listOf(string),
          minClusterSize: integer,
        }),
      },
    ],
    [/\.outlierDetection$/, { outlierDetectionHttpErrorCodes: listOf(integer) }],
    [/\.retryBudget$/, { budgetInterval: string }],
    [/^EnvoyFilter.*\.patch$/, { operation: { ...string, enum: [...OPERATIONS, 'MERGE_AND_REPLACE_LIST'] } }],
    [/^(Gateway\.servers|Sidecar\.ingress)\.tls$/, { insecureSkipVerify: boolean }],
    [/\.http\.redirect$/, { prefixRewrite: string }],
  ],
};

function extended(schema: Schema, path: string, minor: Minor): Schema {
  if (schema.items) return { ...schema, items: extended(schema.items, path, minor) };
  if (!schema.properties) return schema;
  const fields = Object.entries(schema.properties).map(([name, field]) => [
    name,
    extended(field, `${path}.${name}`, minor),
  ]);
  const added = ADDITIONS[minor].filter(([parent]) => parent.test(path)).map(([, more]) => more);
  return { ...schema, properties: Object.assign(Object.fromEntries(fields), ...added) };
}

/** The declarations predate TrafficExtension, which is a WasmPlugin or a Lua script under the same selectors. */
function trafficExtension(plugin: Schema): Schema {
  const { match, phase, priority, selector, targetRefs, targetRef: _, ...wasm } = plugin.properties ?? {};
  const lua = { ...objectOf({ inlineCode: string }), required: ['inlineCode'] };
  const shared = { match, priority, selector, targetRefs } as Record<string, Schema>;
  return objectOf({
    ...shared,
    phase: { ...phase, enum: ['UNSPECIFIED', 'AUTHN', 'AUTHZ', 'STATS'] },
    wasm: { ...objectOf(wasm), required: ['url'] },
    lua,
  });
}

function baseFields({ group, versions, kind }: Entry): { spec: Schema; status: Schema } {
  const derived = kind === 'TrafficExtension';
  const { spec, status } = declaredFields(`${group}/${versions[0]}`, derived ? 'WasmPlugin' : kind);
  return {
    spec: derived ? trafficExtension(spec) : spec,
    status: { ...status, 'x-kubernetes-preserve-unknown-fields': true },
  };
}

/** Reads the type declarations, so it runs at build time only. */
export function istioSchemas(): Schemas {
  let kinds = CATALOG.map((entry) => [entry.kind, baseFields(entry)] as const);
  const minors = (Object.keys(MINORS) as Minor[]).map((minor) => {
    kinds = kinds.map(([kind, { spec, status }]) => [kind, { spec: extended(spec, kind, minor), status }]);
    return [minor, Object.fromEntries(kinds)];
  });
  return Object.fromEntries(minors);
}

/** The schemas in the form that the bundle carries, and `unpackSchemas` reads. */
export function packSchemas(): string {
  return brotliCompressSync(JSON.stringify(istioSchemas())).toString('base64');
}
