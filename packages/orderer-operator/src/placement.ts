import { Fault } from './api/fault.ts';
import { concrete, isSelect, PLACES, type Spec } from './api/spec.ts';
import { PLACE_PREFIXES } from './resources/deployment.ts';

type Labels = Record<string, string>;
type Place = Pick<Spec, 'zone' | 'region'>;

/** Where a running node stays, whatever its spec says now. Throws if the spec names another place. */
export function pinnedPlace(spec: Spec, before: Spec | undefined): Place {
  const pin = (place: keyof Place): string | undefined => {
    const [was, is] = [concrete(before?.[place]), concrete(spec[place])];
    if (was && is && was !== is)
      throw new Fault('InvalidPlacement', `spec.${place}: cannot change from ${was}`);
    return was ?? spec[place];
  };
  return { zone: pin('zone'), region: pin('region') };
}

/** Checks a new node's place against the Nodes' labels, and resolves `select` to the zone that its siblings use least. */
export function choosePlace(spec: Spec, machines: Labels[], taken: (string | undefined)[]): Place {
  const isAt = (labels: Labels, place: keyof Place): boolean =>
    !concrete(spec[place]) || PLACE_PREFIXES.some((prefix) => labels[`${prefix}/${place}`] === spec[place]);
  const unknown = PLACES.find(
    (place) => concrete(spec[place]) && !machines.some((labels) => isAt(labels, place)),
  );
  if (unknown)
    throw new Fault('InvalidPlacement', `spec.${unknown}: no schedulable Node is in ${spec[unknown]}`, {
      retry: true,
    });

  const places = machines
    .filter((labels) => PLACES.every((place) => isAt(labels, place)))
    .map((labels) => ({
      zone: labels['topology.kubernetes.io/zone'],
      region: labels['topology.kubernetes.io/region'],
    }))
    .filter(({ zone, region }) => zone ?? region);
  const options = [...new Map(places.map((place) => [place.zone ?? '', place]))].sort(([a], [b]) =>
    a.localeCompare(b),
  );
  // Siblings choose at the same moment, so each starts from another zone.
  const start = ((spec.number || 1) - 1) % options.length;
  const use = (zone: string): number => taken.filter((other) => other === zone).length;
  const [, chosen] =
    [...options.slice(start), ...options.slice(0, start)].sort(([a], [b]) => use(a) - use(b))[0] ?? [];
  const resolve = (place: keyof Place): string | undefined =>
    (isSelect(spec[place]) && chosen?.[place]) || spec[place];
  return { zone: resolve('zone'), region: resolve('region') };
}
