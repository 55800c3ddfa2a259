import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import * as z from 'zod';
import { InvalidSpec, messageOf } from '../api/failure.ts';
import { isKind, isRecord, type KubeObject, type Metadata } from '../api/objects.ts';
import { parseSpec } from '../api/resource.ts';
import { isLargeInteger } from '../apply/integers.ts';
import type { ControllerDefinition } from '../controller/definition.ts';
import { parseManifests } from './manifests.ts';

/** A valid resource from a file. */
export interface Declared<Spec = unknown> {
  kind: string;
  metadata: Metadata;
  /** With its defaults. */
  spec: Spec;
}

export interface Rendering {
  resources: Declared[];
  /** The children of each resource, in the order read. */
  children: KubeObject[][];
  /** Each reads `<file>: <kind> <name>: <field>: <cause>`. */
  faults: string[];
}

const typeFields = z.object({ apiVersion: z.string(), kind: z.string() });
const texts = z.record(z.string(), z.string()).optional();
const envelope = z.strictObject({
  ...typeFields.shape,
  metadata: z.object({
    name: z.string().min(1),
    namespace: z.string().optional(),
    labels: texts,
    annotations: texts,
  }),
  spec: z.unknown().optional(),
  status: z.unknown().optional(),
});

/** The API server drops a field that is null, such as `pod:` with nothing under it. */
export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isRecord(value) || isLargeInteger(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutNulls(item)]));
}

function check<T>(schema: z.ZodType<T>, document: unknown): T {
  const result = schema.safeParse(document);
  if (result.success) return result.data;
  throw new InvalidSpec(
    result.error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': ')),
  );
}

/** Undefined for a document of some other kind, which files often hold too. */
function renderDocument(
  document: unknown,
  definitions: ControllerDefinition[],
): [Declared, KubeObject[]] | undefined {
  const type = check(typeFields, document);
  const definition = definitions.find(({ resource }) => resource.kind === type.kind);
  if (!definition) return undefined;
  const { resource } = definition;
  if (!isKind(type, resource)) throw new InvalidSpec([`apiVersion: expected ${resource.apiVersion}`]);
  const { metadata, spec } = check(envelope, withoutNulls(document));
  const namespace = resource.namespaced ? metadata.namespace || 'default' : undefined;
  const declared = {
    kind: type.kind,
    metadata: { ...metadata, namespace },
    spec: parseSpec(resource.spec, spec),
  };
  return [declared, definition.render(declared.spec, declared.metadata)];
}

function title(document: unknown, index: number): string {
  const { kind, metadata } = isRecord(document) ? document : {};
  const name = isRecord(metadata) ? metadata['name'] : undefined;
  return typeof kind === 'string' && typeof name === 'string' ? `${kind} ${name}` : `document ${index + 1}`;
}

/** Validates the resources in files (`-` is standard input) and builds their children, with no cluster. */
export async function renderFiles(files: string[], definitions: ControllerDefinition[]): Promise<Rendering> {
  const { resources, children, faults }: Rendering = { resources: [], children: [], faults: [] };
  for (const file of files) {
    const documents = await (file === '-' ? buffer(process.stdin) : readFile(file))
      .then(parseManifests)
      .catch((error: unknown) => void faults.push(`${file}: ${messageOf(error)}`));
    documents?.forEach((document, index) => {
      try {
        const rendered = renderDocument(document, definitions);
        if (!rendered) return;
        resources.push(rendered[0]);
        children.push(rendered[1]);
      } catch (error) {
        const causes = error instanceof InvalidSpec ? error.faults : [messageOf(error)];
        faults.push(...causes.map((cause) => `${file}: ${title(document, index)}: ${cause}`));
      }
    });
  }
  if (children.length === 0 && faults.length === 0) {
    faults.push(
      `${files.join(', ')}: no ${definitions.map(({ resource }) => resource.kind).join(' or ')} found`,
    );
  }
  return { resources, children, faults };
}
