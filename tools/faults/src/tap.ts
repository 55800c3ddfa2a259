import { createInterface } from 'node:readline';
import type { Call } from '@quintet/control-plane';

const EXPIRED = JSON.stringify({
  type: 'ERROR',
  object: { kind: 'Status', code: 410, reason: 'Expired', message: 'too old resource version' },
});

/** One open watch of the operator, which can be held back, wound back or ended. */
export class Tap {
  readonly plural: string;
  readonly #call: Call;
  readonly #lines: string[] = [];
  #sent = 0;
  #held = false;

  constructor(call: Call, plural: string) {
    this.#call = call;
    this.plural = plural;
  }

  /** How many events the operator has been given. */
  get position(): number {
    return this.#sent;
  }

  /** Relays the watch until either side ends it. A held watch does not pass on its end either. */
  async relay(): Promise<void> {
    const { reply } = this.#call;
    const answer = await this.#call.send();
    if (answer.statusCode !== 200) return this.#call.pass(answer);
    if (reply.destroyed) return void answer.destroy();
    reply.on('close', () => answer.destroy());
    reply.writeHead(200, answer.headers).flushHeaders();
    for await (const line of createInterface(answer)) {
      this.#lines.push(line);
      if (!this.#held) this.release();
    }
    if (!this.#held) reply.end();
  }

  hold(): void {
    this.#held = true;
  }

  release(): void {
    this.#held = false;
    this.#send(this.#lines.length);
  }

  /** Sends the events before `position` again, and holds those after it as if they were still to come. */
  rewind(position: number): void {
    this.hold();
    this.#sent = 0;
    this.#send(position);
  }

  /** Ends the watch with a 410. What was held is never sent. */
  expire(): void {
    this.hold();
    if (!this.#call.reply.writableEnded) this.#call.reply.end(`${EXPIRED}\n`);
  }

  reset(): void {
    this.#call.reply.destroy();
  }

  #send(upTo: number): void {
    const { reply } = this.#call;
    for (; this.#sent < upTo && !reply.writableEnded; this.#sent++)
      reply.write(`${this.#lines[this.#sent]}\n`);
  }
}
