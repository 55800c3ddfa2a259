import {
  applyOver,
  condense,
  controllerOf,
  Failure,
  isApplied,
  stampApplied,
  type Cache,
  type Cluster,
  type KubeObject,
} from '@quintet/shared-k8s';
import type { Spec } from '../api/spec.ts';
import { exposureKinds, exposureOf, type Exposure } from '../resources/exposure.ts';
import { NODE_LABEL } from '../resources/names.ts';
import type { Context } from './context.ts';
import { all, controlledBy } from './ownership.ts';
import { labelledNode } from './watches.ts';

export const PREDECESSORS = ['ibp-operator'];

type RouteKind = 'Route' | 'TLSRoute';

/**
 * Exposes nodes. Most clusters have neither kind of route, and a watch on an absent kind is a request every few
 * seconds, so each is watched only from its first use.
 */
export class Exposer {
  readonly #cluster: Cluster;
  readonly #wake: (key: string) => void;
  readonly #caches = new Map<RouteKind, Promise<Cache<KubeObject> | undefined>>();

  constructor(cluster: Cluster, wake: (key: string) => void) {
    this.#cluster = cluster;
    this.#wake = wake;
  }

  /** Gives the node the Ingress or the routes that its spec asks for, and removes those it had before. */
  async expose(context: Context): Promise<void> {
    const { pass, node, recorded } = context;
    const [exposure, before] = await Promise.all([
      this.#exposureOf(node.spec),
      this.#exposureOf(recorded ?? node.spec),
    ]);
    const wanted = exposureOf(node, exposure);
    if (exposure === 'Ingress') await pass.children.applyAll(wanted);
    else {
      const { children, client } = pass;
      const ingress = before === 'Ingress' ? await children.own(exposureKinds.Ingress, node.name) : undefined;
      if (ingress) await client.delete(exposureKinds.Ingress, ingress);
    }
    for (const kind of ['Route', 'TLSRoute'] as const)
      if (kind === exposure || kind === before)
        await this.#sync(context, kind, kind === exposure ? wanted : []);
  }

  async #exposureOf({ ingress }: Spec): Promise<Exposure> {
    if (ingress?.type) return ingress.type;
    const given = process.env['CLUSTERTYPE'];
    const isOpenShift = given ? /^openshift$/i.test(given) : await this.#cache('Route');
    return isOpenShift ? 'Route' : 'Ingress';
  }

  /** Undefined where the cluster does not serve the kind. */
  #cache(name: RouteKind): Promise<Cache<KubeObject> | undefined> {
    const start = async (): Promise<Cache<KubeObject> | undefined> => {
      const kind = exposureKinds[name];
      if (!(await this.#cluster.client.discover(kind.apiVersion, kind.kind))) return undefined;
      const cache = this.#cluster.watch({ kind, labelSelector: NODE_LABEL, indexes: { node: labelledNode } });
      await this.#cluster.synced();
      cache.onChange(
        ({ before, origin }) => before && origin !== 'write' && labelledNode(before).map(this.#wake),
      );
      return cache;
    };
    const cache = this.#caches.get(name) ?? start();
    this.#caches.set(name, cache);
    cache.catch(() => this.#caches.delete(name));
    return cache;
  }

  async #sync({ pass, node }: Context, name: RouteKind, routes: KubeObject[]): Promise<void> {
    const [kind, cache, { client }] = [exposureKinds[name], await this.#cache(name), pass];
    if (!cache && routes.length === 0) return;
    if (!cache) {
      this.#caches.delete(name);
      throw new Failure(
        'InvalidExposure',
        `spec.ingress.type: the cluster does not serve ${kind.apiVersion} ${name}`,
      );
    }
    const { fieldManager } = this.#cluster;
    const isOurs = (live: KubeObject): boolean => controllerOf(live)?.uid === pass.resource.metadata.uid;
    const apply = async ({ metadata, ...route }: KubeObject): Promise<void> => {
      const labels = { ...metadata.labels, [NODE_LABEL]: node.name };
      const wanted = stampApplied({
        ...route,
        metadata: { ...metadata, labels, ownerReferences: controlledBy(pass) },
      });
      const live =
        cache.get(metadata) ??
        (await client.get(kind, metadata).then((read) => read && condense(read, fieldManager)));
      if (live && !isOurs(live))
        throw new Failure('NameConflict', `${name} ${metadata.name} belongs to something else`);
      if (!live || !isApplied(wanted, live))
        await applyOver({ client, fieldManager, predecessors: PREDECESSORS }, kind, wanted, live);
    };
    const surplus = cache
      .find('node', `${node.namespace}/${node.name}`)
      .filter((live) => isOurs(live) && routes.every(({ metadata }) => metadata.name !== live.metadata.name));
    await all([...routes.map(apply), ...surplus.map((live) => client.delete(kind, live))]);
  }
}
