import { fingerprint, isTerminating, StaleView, unless } from '@quintet/shared-k8s';
import type { Spec } from '../api/spec.ts';
import { addonsLayer, type Layer } from '../api/addons-layer.ts';
import { helmRelease, type Artifact, type FluxSource, type Manifest } from '../flux/kinds.ts';
import { usableArtifact } from '../flux/source.ts';
import { fromReference, idOf } from '../resources/identity.ts';
import type { Holdings } from './holdings.ts';
import { topics } from './watches.ts';
import { specOf } from './workshop.ts';

const OUTDATED = 'a layer or its source has changed';

export const isSameSpec = (a: Layer | undefined, { metadata }: Layer): boolean =>
  a?.metadata.uid === metadata.uid && a?.metadata.generation === metadata.generation;

async function listedBy({ pass, shop }: Holdings, layer: Layer): Promise<string[]> {
  const spec = specOf(layer);
  const artifact = spec && usableArtifact(shop.sourceOf(pass, spec).object);
  const listing =
    artifact && (await shop.listing(pass, layer.metadata.name, spec, artifact).catch(() => undefined));
  if (listing) return [...listing.wanted.keys()];
  const { resources = [], inventory = [] } = layer.status ?? {};
  return [...resources.map((entry) => ({ ...entry, ...helmRelease })), ...inventory].map((entry) =>
    idOf(fromReference(entry)),
  );
}

/** By a list, since the operator has no right to get a source. */
async function storedSource({ pass, shop }: Holdings, spec: Spec): Promise<FluxSource | undefined> {
  const { namespace = '', name } = shop.sourceName(spec);
  if (![namespace, name].every((part) => /^[a-z\d][a-z\d.-]{0,252}$/.test(part))) return undefined;
  const found = pass.client.list(spec.source.kind, { namespace, fieldSelector: `metadata.name=${name}` });
  return (await unless([404], found))?.[0];
}

/** Throws `StaleView` if the layer, or the artifact of its source, has a successor that a watch has yet to show. */
export async function requireStored(holdings: Holdings, { digest }: Artifact): Promise<void> {
  const { pass, layer } = holdings;
  const [stored, source] = await Promise.all([
    pass.client.get(addonsLayer, layer.metadata),
    storedSource(holdings, pass.spec),
  ]);
  if (!isSameSpec(stored, layer) || usableArtifact(source)?.digest !== digest) throw new StaleView(OUTDATED);
}

/** A hash of all that decides what these layers list. Each source is asked for once, before the first wait. */
async function basisOf(
  { shop }: Holdings,
  all: Layer[],
  sourceOf: (spec: Spec) => FluxSource | undefined | Promise<FluxSource | undefined>,
): Promise<string> {
  const layers = all.filter((layer) => !isTerminating(layer));
  const specs = layers.flatMap((layer) => specOf(layer) ?? []);
  const distinct = new Map(
    specs.map((spec) => [idOf({ ...spec.source.kind, metadata: shop.sourceName(spec) }), spec]),
  );
  const digests = [...distinct].map(async ([id, spec]) => [id, usableArtifact(await sourceOf(spec))?.digest]);
  return fingerprint([
    layers.map(({ metadata }) => `${metadata.uid} ${metadata.generation}`).sort(),
    Object.fromEntries(await Promise.all(digests)),
  ]);
}

/**
 * For each of these objects that another layer lists, that layer. Their directories are read here and now:
 * a layer may be held, or not have got to the commit yet. For one that cannot be read, its status tells.
 * Throws `StaleView` if a watch lags, which could hide the very layer or commit that lists one.
 */
export async function claimantsOf(holdings: Holdings, objects: Manifest[]): Promise<Map<Manifest, string>> {
  holdings.follow(topics.anyLayer);
  const byId = new Map(objects.map((object) => [idOf(object), object]));
  const { pass, shop } = holdings;
  const layers = shop.watches.layers.list();
  const cached = basisOf(holdings, layers, (spec) => shop.sourceOf(pass, spec).object);
  const others = layers.filter((layer) => layer.metadata.name !== holdings.name && !isTerminating(layer));
  const claimants = new Map<Manifest, string>();
  const lists = await Promise.all(others.map((layer) => listedBy(holdings, layer)));
  const stored = await basisOf(holdings, await pass.client.list(addonsLayer), (spec) =>
    storedSource(holdings, spec),
  );
  if (stored !== (await cached)) throw new StaleView(OUTDATED);
  for (const [index, { metadata }] of others.entries()) {
    for (const object of (lists[index] ?? []).flatMap((id) => byId.get(id) ?? []))
      claimants.set(object, metadata.name);
  }
  return claimants;
}
