import { readFileSync } from 'node:fs';
import { brotliDecompressSync } from 'node:zlib';
import { kinds, parseManifests, type CustomResourceDefinition as Crd } from '@quintet/shared-k8s';
import type { Minor } from '../minors.ts';
import { compareReleases } from '../versions.ts';
import { CATALOG, crdName, type Entry } from './catalog.ts';
import type { Schemas } from './schemas.ts';

const CREATED_BY = 'banzaicloud.io/created-by';
const MANAGED_BY = 'banzaicloud.io/managed-by';
const REVISION = 'resource.alpha.banzaicloud.io/revision';
const OPERATOR = 'istio-operator';

export function unpackSchemas(packed: string): Schemas {
  return JSON.parse(brotliDecompressSync(Buffer.from(packed, 'base64')).toString()) as Schemas;
}

function definition(entry: Entry, properties: Schemas[Minor][string] | undefined): Crd {
  const { group, kind, plural, shortName, versions, columns, needsSpec } = entry;
  const names = {
    kind,
    listKind: `${kind}List`,
    plural,
    singular: kind.toLowerCase(),
    shortNames: shortName ? [shortName] : undefined,
    categories: ['istio-io', group.replaceAll('.', '-')],
  };
  const served = versions.map((name, index) => ({
    name,
    served: true,
    storage: index === 0,
    subresources: { status: {} },
    additionalPrinterColumns:
      columns &&
      Object.entries(columns).map(([title, jsonPath]) => ({
        name: title,
        type: title === 'Age' ? 'date' : 'string',
        jsonPath,
      })),
    schema: { openAPIV3Schema: { type: 'object', properties, required: needsSpec && ['spec'] } },
  }));
  const { apiVersion, kind: type } = kinds.CustomResourceDefinition;
  return {
    apiVersion,
    kind: type,
    metadata: { name: crdName(entry) },
    spec: { group, scope: 'Namespaced', names, versions: served },
  } as Crd;
}

/** Istio's CRDs for one minor. */
export function istioCrds(schemas: Schemas[Minor]): Crd[] {
  return CATALOG.map((entry) => definition(entry, schemas[entry.kind]));
}

/** The CRDs of Istio's kinds in a user's file. Throws if it has none. */
export function readCrds(file: string): Crd[] {
  const names = new Set(CATALOG.map(crdName));
  const documents = parseManifests(readFileSync(file)) as Partial<Crd>[];
  const found = documents.filter(
    ({ kind, metadata }) => kind === kinds.CustomResourceDefinition.kind && names.has(metadata?.name ?? ''),
  );
  if (found.length === 0) throw new Error(`--istio-crds-file: ${file} holds none of Istio's CRDs`);
  return found as Crd[];
}

/** A CRD with the labels that say this operator installed it, and for which Istio. */
export function labelled({ apiVersion, kind, metadata, spec }: Crd, version: string): Crd {
  const labels = { [CREATED_BY]: OPERATOR, [REVISION]: version };
  return { apiVersion, kind, metadata: { name: metadata.name, labels }, spec };
}

/** False for a CRD that someone else installed, or that was installed for a newer Istio. */
export function mayReplace({ metadata: { labels = {} } }: Crd, version: string): boolean {
  const ours = labels[CREATED_BY] === OPERATOR || labels[MANAGED_BY] === OPERATOR;
  return ours && compareReleases(labels[REVISION] ?? '', version) <= 0;
}

/** `wanted`, plus each version that objects may still be stored in. */
export function keepingStored(wanted: Crd, live: Crd | undefined): Crd {
  const { versions } = wanted.spec;
  const current = versions.find(({ storage }) => storage);
  const kept = (live?.status?.storedVersions ?? [])
    .filter((stored) => !versions.some(({ name }) => name === stored))
    .map((name) => ({ ...current, name, served: true, storage: false }));
  return { ...wanted, spec: { ...wanted.spec, versions: [...versions, ...kept] } };
}

export function isEstablished(crd: Crd | undefined): boolean {
  const established = crd?.status?.conditions?.some(
    ({ type, status }) => type === 'Established' && status === 'True',
  );
  return established === true && !crd?.metadata.deletionTimestamp;
}
