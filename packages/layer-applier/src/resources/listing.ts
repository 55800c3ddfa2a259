import { Failure, isRecord, type Kind } from '@quintet/shared-k8s';
import type { Spec } from '../api/spec.ts';
import { groupOf, helmKindOf, type Manifest } from '../flux/kinds.ts';
import { place, type Document } from './children.ts';
import { isDefinition } from './identity.ts';

/** Status names each, and has to fit in etcd. */
const MAX_OBJECTS = 2000;

/** What a layer's directory asks for. */
export interface Listing {
  /** By id. */
  wanted: Map<string, Manifest>;
  /** Objects of kinds that the layer does not manage, by id. */
  skipped: Map<string, Manifest>;
  /** The files with manifests for a beta version of Flux's API. */
  converted: string[];
}

/** The kind of `object`, if `definition` is the CRD that defines it. */
export function kindDefinedBy(definition: Manifest, object: Manifest): Kind<Manifest> | undefined {
  const { group, names, scope } = definition.spec ?? {};
  if (
    !isDefinition(definition) ||
    !isRecord(names) ||
    group !== groupOf(object) ||
    names['kind'] !== object.kind
  )
    return undefined;
  return {
    apiVersion: object.apiVersion,
    kind: object.kind,
    plural: String(names['plural']),
    namespaced: scope === 'Namespaced',
  };
}

/** Sorts documents into wanted and skipped. An object of a kind that `kindOf` does not know keeps its namespace or lack of one. */
export function listingOf(
  documents: Document[],
  { version, manage }: Pick<Spec, 'version' | 'manage'>,
  namespace: string,
  kindOf: (object: Manifest) => Kind | undefined = helmKindOf,
): Listing {
  const isNamespaced = (object: Manifest): boolean =>
    kindOf(object)?.namespaced ?? Boolean(object.metadata.namespace);
  const listing: Listing = {
    wanted: new Map(),
    skipped: new Map(),
    converted: [...new Set(documents.flatMap(({ file, converted }) => (converted ? [file] : [])))],
  };
  for (const [id, manifest] of place(documents, { version, namespace, isNamespaced }))
    (manage === 'All' || helmKindOf(manifest) ? listing.wanted : listing.skipped).set(id, manifest);
  if (listing.wanted.size > MAX_OBJECTS)
    throw new Failure(
      'LayerTooLarge',
      `the layer has ${listing.wanted.size} objects, more than ${MAX_OBJECTS}; split it`,
      { terminal: true },
    );
  return listing;
}
