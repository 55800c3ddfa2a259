import type { Layer } from '../api/addons-layer.ts';
import { helmRelease, type Manifest } from '../flux/kinds.ts';
import { usableArtifact } from '../flux/source.ts';
import { fromReference, idOf } from '../resources/identity.ts';
import { isTerminating } from '../resources/marks.ts';
import type { Holdings } from './holdings.ts';
import { topics } from './watches.ts';
import { specOf } from './workshop.ts';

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

/**
 * For each of these objects that another layer lists, that layer. Their directories are read here and now:
 * a layer may be held, or not have got to the commit yet. For one that cannot be read, its status tells.
 */
export async function claimantsOf(holdings: Holdings, objects: Manifest[]): Promise<Map<Manifest, string>> {
  holdings.follow(topics.anyLayer);
  const byId = new Map(objects.map((object) => [idOf(object), object]));
  const others = holdings.shop.watches.layers
    .list()
    .filter((layer) => layer.metadata.name !== holdings.name && !isTerminating(layer));
  const claimants = new Map<Manifest, string>();
  const lists = await Promise.all(others.map((layer) => listedBy(holdings, layer)));
  for (const [index, { metadata }] of others.entries()) {
    for (const object of (lists[index] ?? []).flatMap((id) => byId.get(id) ?? []))
      claimants.set(object, metadata.name);
  }
  return claimants;
}
