import { blocked, type Blocked } from './verdict.ts';

/** A hub, as it bears on one namespace. */
export interface Option {
  name: string;
  /** Why it takes no new cluster at all, if so. */
  unavailable: string | undefined;
  full: boolean;
  /** Whether it has the namespace's clusters, or its set. */
  holds: 'clusters' | 'set' | undefined;
}

/** The hub that a namespace belongs to already. `pinned` is the one its annotation names. */
export function homeOf(options: Option[], pinned: string | undefined): string | undefined {
  const holding = (what: Option['holds']): string | undefined =>
    options.find(({ holds }) => holds === what)?.name;
  return pinned || (holding('clusters') ?? holding('set'));
}

/** The hub for a namespace's next cluster. A namespace never spills over to a second hub. */
export function place(options: Option[], pinned: string | undefined): string | Blocked {
  const home = homeOf(options, pinned);
  const allowed = options.filter(({ name }) => home === undefined || name === home);
  const usable = allowed.filter(({ unavailable }) => !unavailable);
  const chosen = usable.find(({ full }) => !full);
  if (chosen) return chosen.name;
  if (usable.length > 0) {
    return blocked('HubFull', `no room on hub ${usable.map(({ name }) => name).join(' or ')}`);
  }
  if (allowed.length > 0)
    return blocked('HubUnavailable', allowed.map(({ unavailable }) => unavailable).join('; '));
  return blocked(
    'NoHub',
    home ? `this namespace uses hub ${home}, which has no HubConfig` : 'no HubConfig exists',
  );
}
