import { keyOf, type Kind, type KubeObject } from '@quintet/shared-k8s';

/** One stored change. For a deletion, `object` is the last state with the deletion's version. */
export interface Step {
  type: 'ADDED' | 'MODIFIED' | 'DELETED';
  object: KubeObject;
}

export const titleOf = ({ kind, metadata }: KubeObject): string => `${kind} ${keyOf(metadata)}`;
export const versionOf = ({ metadata }: KubeObject): number => Number(metadata.resourceVersion);

/** A run's objects at one moment. */
export class View {
  readonly #objects = new Map<string, KubeObject>();

  apply({ type, object }: Step): void {
    if (type === 'DELETED') this.#objects.delete(titleOf(object));
    else this.#objects.set(titleOf(object), object);
  }

  all<T extends KubeObject>(kind?: Kind<T>): T[] {
    return [...this.#objects.values()].filter((object) => !kind || object.kind === kind.kind) as T[];
  }

  get<T extends KubeObject>(kind: Kind<T>, name: string): T | undefined {
    return this.all(kind).find(({ metadata }) => metadata.name === name);
  }
}
