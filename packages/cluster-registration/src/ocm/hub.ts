import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, hasCode, messageOf } from '@quintet/shared-k8s';
import { openSession, type Session, type SessionOptions } from './session.ts';

const MIN_RETRY_MS = 250;
const MAX_RETRY_MS = 15_000;

/** A usable connection, or why there is none. */
export type HubState = Session | Failure;

/** Says why a hub cannot be used. The words stay the same from one attempt to the next. */
function explain(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (hasCode(error, 401)) return new Failure('Unauthorized', "the hub refuses the kubeconfig's credentials");
  if (hasCode(error, 403)) return new Failure('Forbidden', messageOf(error));
  if (hasCode(error, 404)) return new Failure('APIMissing', messageOf(error));
  const { code } = error as { code?: string };
  return new Failure('Unreachable', `cannot reach the hub: ${code ?? messageOf(error)}`);
}

/** One version of a HubConfig: it keeps a session open until it is closed. */
export class Hub {
  /** Undefined while connecting, unless the attempt before failed. */
  state: HubState | undefined;
  readonly #onState: () => void;
  readonly #closed = new AbortController();

  /** A hub that is given a failure never connects. */
  constructor(target: SessionOptions | Failure, onState: () => void) {
    this.#onState = onState;
    if (target instanceof Failure) this.state = target;
    else void this.#run(target);
  }

  close(): void {
    this.#closed.abort();
  }

  #enter(state: HubState): void {
    if (this.#closed.signal.aborted) return;
    const before = this.state;
    this.state = state;

    const same = before instanceof Failure && state instanceof Failure && before.reason === state.reason;
    if (!same) this.#onState();
  }

  async #run(options: SessionOptions): Promise<void> {
    const { signal } = this.#closed;
    for (let failures = 0; !signal.aborted; failures++) {
      const control = new AbortController();
      const end = (): void => control.abort(null);
      signal.addEventListener('abort', end);
      try {
        this.#enter(await openSession(options, control));
        const opened = performance.now();
        if (!control.signal.aborted) await once(control.signal, 'abort');
        if (control.signal.reason === null || performance.now() - opened > MAX_RETRY_MS) failures = 0;
        // One blip is no outage: passes wait for the next attempt instead of reporting it.
        if (failures === 0) this.state = undefined;
        else this.#enter(explain(control.signal.reason));
      } catch (error) {
        if (error !== null) this.#enter(explain(error));
      }
      signal.removeEventListener('abort', end);
      end();
      await sleep(Math.min(MIN_RETRY_MS * 2 ** failures, MAX_RETRY_MS), undefined, { signal }).catch(
        () => {},
      );
    }
  }
}
