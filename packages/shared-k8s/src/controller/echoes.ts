import type { KubeObject } from '../api/objects.ts';

type Versions = Set<string | undefined>;

/**
 * Tells news from the echoes of a pass's own writes. A watch often shows a write before its reply has come,
 * so that can be told only when the pass has ended.
 */
export class Echoes {
  readonly #passes = new Map<string, { written: Versions; heard: Versions }>();

  begin(key: string): void {
    this.#passes.set(key, { written: new Set(), heard: new Set() });
  }

  wrote(key: string, { metadata }: KubeObject): void {
    this.#passes.get(key)?.written.add(metadata.resourceVersion);
  }

  /** Keeps a change until `end`. False if no pass runs for this key. */
  holds(key: string, { metadata }: KubeObject): boolean {
    return this.#passes.get(key)?.heard.add(metadata.resourceVersion) !== undefined;
  }

  /** Whether any change that was held came from someone else. */
  end(key: string): boolean {
    const pass = this.#passes.get(key);
    this.#passes.delete(key);
    return pass !== undefined && !pass.heard.isSubsetOf(pass.written);
  }
}
