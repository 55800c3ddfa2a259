import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import {
  conditionOf,
  unless,
  type Client,
  type Kind,
  type KubeObject,
  type Resource,
} from '@quintet/shared-k8s';
import { titleOf, versionOf, View, type Step } from './view.ts';

/** What a run is made of. `point` says where its fault strikes: at a write, in a kind's watch, or which chain. */
export interface Seed {
  operator: string;
  scenario: string;
  fault: string;
  point: string;
}

export const seedText = ({ operator, scenario, fault, point }: Seed): string =>
  [operator, scenario, fault, point].join('/');

/** One play of a scenario, in a namespace of its own. It is also the scenario's handle on the cluster. */
export class Run {
  readonly seed: Seed;
  readonly client: Client;
  /** Its namespace, and part of each name that it makes outside it. */
  readonly id = `run${randomBytes(3).toString('hex')}x`;
  /** An object or request is this run's if it holds one of these. Add the names that the operator derives. */
  readonly names = [this.id];
  readonly view = new View();
  readonly steps: Step[] = [];
  readonly problems: string[] = [];
  /** What a report of its failure should mention. */
  readonly notes: string[] = [];
  /** Run when it is over. */
  readonly closers: (() => unknown)[] = [];
  /** The operator's writes since `when` began. */
  writes = 0;
  /** How many steps came before `when`; undefined until then. */
  began: number | undefined;
  /** No more of this run's writes reach the API server. */
  cutOff = false;
  /** `when` has returned or failed. */
  acted = false;
  /** It is being cleared away, which is not recorded. */
  over = false;
  #struck = false;
  readonly #signal: AbortSignal;
  readonly #changes = new EventEmitter().setMaxListeners(0);

  /** Waits fail once `signal` aborts. */
  constructor(seed: Seed, client: Client, signal: AbortSignal) {
    this.seed = seed;
    this.client = client;
    this.#signal = signal;
  }

  get struck(): boolean {
    return this.#struck;
  }

  /** A scenario can wait for this, to act at the very point of the fault. */
  set struck(struck: boolean) {
    this.#struck = struck;
    this.#changes.emit('step');
  }

  record(step: Step): void {
    this.steps.push(step);
    this.view.apply(step);
    this.#changes.emit('step');
  }

  async until<T>(what: string, check: () => T): Promise<NonNullable<T>> {
    for (;;) {
      const value = check();
      if (value) return value;
      await once(this.#changes, 'step', { signal: this.#signal }).catch(() => {
        throw new Error(`waited in vain for ${what}`);
      });
    }
  }

  /** The resource, once its status describes its spec and passes `check`. */
  observed<T extends Resource>(
    kind: Kind<T>,
    name: string,
    check: (resource: T) => unknown = () => true,
  ): Promise<T> {
    return this.until(`${kind.kind} ${name} to satisfy ${check.toString()}`, () => {
      const resource = this.view.get(kind, name);
      const current = resource?.status?.observedGeneration === resource?.metadata.generation;
      return resource && current && check(resource) ? resource : undefined;
    });
  }

  ready<T extends Resource>(kind: Kind<T>, name: string): Promise<T> {
    return this.observed(kind, name, (resource) => conditionOf(resource, 'Ready')?.status === 'True');
  }

  async gone(kind: Kind, name: string): Promise<void> {
    await this.until(`${kind.kind} ${name} to go`, () => !this.view.get(kind, name));
  }

  /** Like `patch`, it resolves once the view shows the write. */
  create<T extends KubeObject>(
    kind: Kind<T>,
    name: string,
    body: { metadata?: object; [field: string]: unknown } = {},
  ): Promise<T> {
    const metadata = { ...body.metadata, ...this.#at(kind, name) };
    const object = { apiVersion: kind.apiVersion, kind: kind.kind, ...body, metadata };
    return this.#seen(this.client.create(kind, object as KubeObject as T));
  }

  patch<T extends KubeObject>(kind: Kind<T>, name: string, patch: object, subresource?: string): Promise<T> {
    return this.#seen(this.client.patch(kind, this.#at(kind, name), patch, { subresource }));
  }

  /** Asks for a deletion, and does not wait. */
  async delete(kind: Kind, name: string): Promise<void> {
    await this.client.delete(kind, await this.until(`${kind.kind} ${name}`, () => this.view.get(kind, name)));
  }

  /** Puts an object of the user's own in the place of the operator's. */
  async usurp(kind: Kind, name: string): Promise<void> {
    const { spec } = this.view.get(kind, name) as { spec?: object };
    await this.delete(kind, name);
    await this.create(kind, name, { metadata: { labels: { [USERS_OWN]: 'true' } }, spec });
  }

  /** Deletes an object at once, whatever its finalizers. */
  async force(kind: Kind, name: string): Promise<void> {
    for (;;) {
      const bare = await this.client.patch(kind, this.#at(kind, name), { metadata: { finalizers: null } });
      const deleted = this.client.delete(kind, bare, { unchanged: true }).then(() => true);
      if (await unless([409], deleted)) return;
    }
  }

  /** Stops the operator from acting on a resource. `RESUME` in a patch ends that. */
  async pause(kind: Kind<Resource>, name: string): Promise<void> {
    await this.patch(kind, name, { metadata: { annotations: { [PAUSED]: 'true' } } });
    await this.until('the pause', () => conditionOf(this.view.get(kind, name), 'Paused'));
  }

  #at(kind: Kind, name: string): { name: string; namespace?: string } {
    return { name, namespace: kind.namespaced ? this.id : undefined };
  }

  async #seen<T extends KubeObject>(write: Promise<T>): Promise<T> {
    const written = await write;
    const shows = ({ object }: Step): boolean =>
      titleOf(object) === titleOf(written) && versionOf(object) >= versionOf(written);
    await this.until(`the watch of ${titleOf(written)}`, () => this.steps.findLast(shows));
    return written;
  }
}

export const USERS_OWN = 'users-own';
const PAUSED = 'quintet.dev/paused';
export const RESUME = { annotations: { [PAUSED]: null } };
