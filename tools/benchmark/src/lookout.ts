import { EventEmitter } from 'node:events';
import { keyOf, type Cache, type Cluster, type KubeObject, type Source } from '@quintet/shared-k8s';

type Name = Pick<KubeObject['metadata'], 'name' | 'namespace'>;

/** Waits for objects through one watch, since polling would load the server and blur the times. */
export class Lookout<T extends KubeObject = KubeObject> {
  readonly cache: Cache<T>;
  readonly #changes = new EventEmitter();

  constructor(cluster: Cluster, source: Source<T>) {
    this.cache = cluster.watch(source);
    this.cache.onChange(({ after }) => after && this.#changes.emit(keyOf(after.metadata), after));
  }

  /** The object, as soon as it exists and passes `check`. */
  when(name: Name, check: (object: T) => unknown = () => true): Promise<T> {
    const key = keyOf(name);
    return new Promise((resolve) => {
      const look = (object: T | undefined): void => {
        if (!object || !check(object)) return;
        this.#changes.off(key, look);
        resolve(object);
      };
      this.#changes.on(key, look);
      look(this.cache.get(key));
    });
  }
}
