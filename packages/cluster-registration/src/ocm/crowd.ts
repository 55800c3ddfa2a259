/** Twice what a connection keeps in flight, so that it never runs dry. */
const MAX_PENDING = 64;

/**
 * The requests that wait on one hub. They hold no worker, so nothing else would stop a burst from having
 * a pass in memory for every cluster. Those turned away wait as keys, and are called back in order.
 */
export class Crowd {
  readonly #turnedAway = new Set<string>();
  readonly #callBack: (key: string) => void;
  #pending = 0;

  constructor(callBack: (key: string) => void) {
    this.#callBack = callBack;
  }

  /** Whether the pass over this key may begin to send requests. */
  admits(key: string): boolean {
    const room = this.#pending < MAX_PENDING;
    if (room) this.#turnedAway.delete(key);
    else this.#turnedAway.add(key);
    return room;
  }

  async count<T>(request: Promise<T>): Promise<T> {
    this.#pending++;
    try {
      return await request;
    } finally {
      const [next] = this.#turnedAway;
      if (--this.#pending < MAX_PENDING && next !== undefined) {
        this.#turnedAway.delete(next);
        this.#callBack(next);
      }
    }
  }
}
