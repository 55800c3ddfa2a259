import { kinds, unless, type Kind, type KubeObject } from '@quintet/shared-k8s';
import type { Run } from './run.ts';
import type { Step } from './view.ts';

/** A stand-in for the garbage collector and the namespace controller, for the kinds that runs create. */
export class Collector {
  readonly #kinds: Kind[];

  constructor(all: Kind[]) {
    this.#kinds = all;
  }

  async react(run: Run, { type, object }: Step): Promise<void> {
    const { deletionTimestamp, finalizers } = object.metadata;
    if (type !== 'DELETED' && deletionTimestamp) {
      if (this.#kindOf(object) === kinds.Namespace) await this.#empty(run, object);
      if (finalizers?.includes('orphan')) await this.#orphan(run, object);
      return;
    }
    const suspects = type === 'DELETED' ? run.view.all() : [object];
    const dead = run.steps.flatMap((step) => (step.type === 'DELETED' ? step.object.metadata.uid : []));
    const garbage = suspects.filter(
      ({ metadata: { ownerReferences: owners, deletionTimestamp: going } }) =>
        !going && owners?.length && owners.every(({ uid }) => dead.includes(uid)),
    );
    // One that has changed meanwhile is judged again at its own step.
    await Promise.allSettled(
      garbage.map((each) => run.client.delete(this.#kindOf(each), each, { unchanged: true })),
    );
  }

  /** Removes all that is left of a run: first its resources, so that the operator makes nothing again. */
  async clear(run: Run, resources: Kind[]): Promise<void> {
    const { first = [], rest = [] } = Object.groupBy(run.view.all(), (object) =>
      resources.includes(this.#kindOf(object)) ? 'first' : 'rest',
    );
    for (const objects of [first, rest])
      await Promise.all(objects.map((object) => this.#destroy(run, object)));
  }

  async #destroy({ client }: Run, object: KubeObject): Promise<void> {
    const [kind, { name, finalizers }] = [this.#kindOf(object), object.metadata];
    await client.delete(kind, object);
    if (finalizers)
      await unless([404], client.patch(kind, object.metadata, { metadata: { finalizers: null } }));
    if (kind !== kinds.Namespace) return;
    const terminating = await client.get(kind, { name });
    const finalized = { ...terminating, spec: {} } as KubeObject;
    if (terminating) await unless([404, 409], client.update(kind, finalized, { subresource: 'finalize' }));
  }

  async #empty(run: Run, namespace: KubeObject): Promise<void> {
    const inside = (): KubeObject[] =>
      run.view.all().filter(({ metadata }) => metadata.namespace === namespace.metadata.name);
    await Promise.all(inside().map((object) => run.client.delete(this.#kindOf(object), object)));
    await run.until('an empty namespace', () => inside().length === 0);
    await this.#destroy(run, namespace);
  }

  async #orphan({ client, view }: Run, owner: KubeObject): Promise<void> {
    for (const object of view.all()) {
      const { ownerReferences: owners = [] } = object.metadata;
      const ownerReferences = owners.filter(({ uid }) => uid !== owner.metadata.uid);
      if (ownerReferences.length < owners.length)
        await client.patch(this.#kindOf(object), object.metadata, { metadata: { ownerReferences } });
    }
    const { uid, finalizers = [] } = owner.metadata;
    const metadata = { uid, finalizers: finalizers.filter((name) => name !== 'orphan') };
    await client.patch(this.#kindOf(owner), owner.metadata, { metadata });
  }

  #kindOf(object: KubeObject): Kind {
    return this.#kinds.find(({ kind }) => kind === object.kind) as Kind;
  }
}
