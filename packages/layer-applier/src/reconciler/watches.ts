import {
  conditionOf,
  fingerprint,
  type Cluster,
  type Kind,
  type KubeObject,
  type Source,
  type Cache,
} from '@quintet/shared-k8s';
import { addonsLayer, type Layer } from '../api/addons-layer.ts';
import {
  helmRelease,
  helmRepository,
  sourceKinds,
  typeOf,
  type FluxSource,
  type Manifest,
} from '../flux/kinds.ts';
import { needsOf } from '../flux/release.ts';
import { idOf } from '../resources/identity.ts';
import { LAYER_LABEL, layerOf } from '../resources/marks.ts';

/** What a pass can depend on, beside objects, which go by their id. */
export const topics = {
  ownedBy: (layer: string): string => `owned by ${layer}`,
  usersOf: (id: string): string => `users of ${id}`,
  specOf: (layer: string): string => `spec of ${layer}`,
  stateOf: (layer: string): string => `state of ${layer}`,
  anyLayer: 'any layer',
};

function slimChild(object: Manifest): Manifest {
  const { observedGeneration, conditions } = object.status ?? {};
  const status = {
    observedGeneration,
    conditions: conditions?.filter(({ type }) => type === 'Ready' || type === 'Stalled'),
  };
  const { values: _values, postRenderers: _renderers, ...light } = object.spec ?? {};
  return { ...object, spec: layerOf(object) ? object.spec : light, status };
}

const slimSource = ({ apiVersion, kind, metadata, status }: FluxSource): FluxSource => ({
  apiVersion,
  kind,
  metadata,
  status,
});

const indexes = { layer: (object: Manifest): string[] => [layerOf(object) ?? ''], needs: needsOf };

/** What other layers read of a layer's status. */
function stateOf(layer: Layer | undefined): string {
  const { state, version, revision, digest, observedGeneration, lastAttemptedRevision } = layer?.status ?? {};
  const ready = conditionOf(layer, 'Ready')?.status;
  return fingerprint([
    layer?.metadata.generation,
    layer?.metadata.finalizers,
    state,
    version,
    revision,
    digest,
    observedGeneration,
    lastAttemptedRevision,
    ready,
  ]);
}

/** The caches, and who to wake: a layer is woken by a change to whatever its last pass looked at. */
export class Watches {
  /** Those of other shards too. */
  readonly layers: Cache<Layer>;
  /** Every one in the cluster, indexed by `layer` and `needs`. */
  readonly releases: Cache<Manifest>;
  readonly repositories: Cache<Manifest>;
  readonly #sources: Map<Kind, Cache<FluxSource>>;
  /** The two above, and the labelled objects of each kind that `manage: All` has brought in. */
  readonly #children = new Map<string, Cache<Manifest>>();
  /** The topics of each layer, and the layers of each topic. */
  readonly #interests = new Map<string, Set<string>>();
  readonly #followers = new Map<string, Set<string>>();
  readonly #cluster: Cluster;
  readonly #wake: (layer: string) => void;

  constructor(cluster: Cluster, wake: (layer: string) => void) {
    this.#cluster = cluster;
    this.#wake = wake;
    const children = { transform: slimChild, indexes };
    this.releases = this.#watch({ kind: helmRelease, ...children }, (release) =>
      needsOf(release).map(topics.usersOf),
    );
    this.repositories = this.#watch({ kind: helmRepository, ...children });
    this.#children.set(typeOf(helmRelease), this.releases).set(typeOf(helmRepository), this.repositories);
    this.#sources = new Map(sourceKinds.map((kind) => [kind, this.#watch({ kind, transform: slimSource })]));
    this.layers = cluster.watch({ kind: addonsLayer });
    this.layers.onChange(({ before, after }) => {
      if (stateOf(before) === stateOf(after)) return;
      const name = (before ?? after)?.metadata.name ?? '';
      const respecified = before?.metadata.generation !== after?.metadata.generation;
      this.#announce([topics.anyLayer, topics.stateOf(name), ...(respecified ? [topics.specOf(name)] : [])]);
    });
  }

  /** Asks to wake a layer when the topic changes. Call it before reading, so that no change slips between. */
  follow(layer: string, topic: string): void {
    this.#interests.set(layer, (this.#interests.get(layer) ?? new Set<string>()).add(topic));
    this.#followers.set(topic, (this.#followers.get(topic) ?? new Set<string>()).add(layer));
  }

  unfollowAll(layer: string): void {
    for (const topic of this.#interests.get(layer) ?? []) {
      const followers = this.#followers.get(topic);
      followers?.delete(layer);
      if (followers?.size === 0) this.#followers.delete(topic);
    }
    this.#interests.delete(layer);
  }

  source(kind: Kind, name: KubeObject['metadata']): FluxSource | undefined {
    return this.#sources.get(kind)?.get(name);
  }

  /** For a kind that `watchChildren` has started, a miss does not prove absence. */
  children(kind: Kind): Cache<Manifest> | undefined {
    return this.#children.get(typeOf(kind));
  }

  watchChildren(kind: Kind<Manifest>): void {
    if (!this.children(kind))
      this.#children.set(typeOf(kind), this.#watch({ kind, labelSelector: LAYER_LABEL }));
  }

  #watch<T extends KubeObject>(source: Source<T>, further: (object: T) => string[] = () => []): Cache<T> {
    const cache = this.#cluster.watch({ ...source, namespaces: [], optional: true });
    cache.onChange(({ before, after }) =>
      this.#announce(
        [before, after].flatMap((object) =>
          object ? [idOf(object), topics.ownedBy(layerOf(object) ?? ''), ...further(object)] : [],
        ),
      ),
    );
    return cache;
  }

  #announce(changed: string[]): void {
    for (const topic of changed) for (const layer of this.#followers.get(topic) ?? []) this.#wake(layer);
  }
}
