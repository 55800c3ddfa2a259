import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { kinds } from '@quintet/shared-k8s';
import {
  frame,
  frames,
  int32,
  int64,
  readString,
  sized,
} from '../../../../../packages/zookeeper-operator/src/zookeeper/jute.ts';
import {
  memberLine,
  parseMembers,
  type Member,
} from '../../../../../packages/zookeeper-operator/src/zookeeper/members.ts';
import type { Run } from '../../run.ts';

export const NAME = 'zk';
/** The ConfigMap that puts each change of membership into the run's history. Its key `ids` lists the voters. */
export const VOTERS = 'stand-in-voters';

const CLIENT_PORT = 2181;
const OP = { create: 1, getData: 4, setData: 5, reconfig: 16 };
const [NO_NODE, BAD_VERSION] = [-101, -103];

function* stringsIn(bytes: Buffer): Generator<string, void> {
  for (let at = 0; ; at += 4 + Math.max(bytes.readInt32BE(at), 0)) yield readString(bytes.subarray(at));
}

/**
 * A stand-in for one run's ZooKeeper servers: a member list, znodes, and the words that report on them. A server
 * is in step as soon as its pod exists. There is no data to lose, no election to wait for and no login.
 */
export class Ensemble {
  readonly #run: Run;
  readonly #znodes = new Map<string, string>();
  #members: Member[] = [];
  #version = 1n;
  #leader: number | undefined;

  constructor(run: Run) {
    this.#run = run;
  }

  /** Starts the server of a pod, and returns its address. */
  async serve(id: number): Promise<string> {
    if (this.#members.length === 0)
      await this.#commit(
        parseMembers(this.#run.view.get(kinds.ConfigMap, `${NAME}-configmap`)?.data?.['members'] ?? ''),
      );
    const ip = `127.${randomInt(128, 255)}.${randomInt(255)}.${randomInt(1, 255)}`;
    const server = createServer({ noDelay: true }, (socket) => {
      socket.on('error', () => {});
      // The port stays bound when its pod is gone, so that a late call reaches nothing else on this machine.
      if (this.#addressOf(id) === ip) this.#answer(id, socket).catch(() => socket.destroy());
      else socket.destroy();
    });
    await once(server.listen(CLIENT_PORT, ip), 'listening');
    this.#run.closers.push(() => server.close());
    return ip;
  }

  #addressOf(id: number): string | undefined {
    return this.#run.view.get(kinds.Pod, `${NAME}-${id - 1}`)?.status?.podIP;
  }

  #upVoters(): number[] {
    return this.#members.map(({ id }) => id).filter((id) => this.#addressOf(id));
  }

  #config(): string {
    return [...this.#members.map(memberLine), `version=${this.#version.toString(16)}`].join('\n');
  }

  async #commit(members: Member[]): Promise<void> {
    this.#members = members.toSorted((a, b) => a.id - b.id);
    this.#version++;
    const { apiVersion, kind } = kinds.ConfigMap;
    const metadata = { namespace: this.#run.id, name: VOTERS };
    const data = { ids: this.#members.map(({ id }) => id).join() };
    await this.#run.client.apply(kinds.ConfigMap, { apiVersion, kind, metadata, data });
  }

  #report(id: number, word: string): string {
    const up = this.#upVoters();
    if (up.length <= this.#members.length / 2)
      return 'This ZooKeeper instance is not currently serving requests\n';
    if (!up.includes(this.#leader ?? 0)) this.#leader = up.at(-1);
    if (word === 'conf') return this.#config();
    if (word === 'mntr') return `zk_synced_followers\t${up.length - 1}\nzk_synced_non_voting_followers\t0\n`;
    return `Zxid: 0x${this.#version.toString(16)}\nMode: ${id === this.#leader ? 'leader' : 'follower'}\n`;
  }

  async #answer(id: number, socket: Socket): Promise<void> {
    await once(socket, 'readable');
    const start = socket.read() as Buffer;
    if (/^[a-z]{4}$/.test(String(start))) return void socket.end(this.#report(id, String(start)));
    socket.unshift(start);
    const requests = frames(socket);
    await requests.next();
    socket.write(frame([int32(0), int32(10_000), int64(1n), sized(Buffer.alloc(16))]));
    for await (const request of requests) {
      const result = await this.#perform(request.readInt32BE(4), request.subarray(8));
      const [code, body] = typeof result === 'number' ? [result, undefined] : [0, result];
      socket.write(frame([request.subarray(0, 4), int64(this.#version - 1n), int32(code), sized(body)]));
    }
  }

  /** The text of the reply, or an error code. */
  async #perform(op: number, body: Buffer): Promise<string | number> {
    if (op === OP.getData) {
      const path = readString(body);
      return path === '/zookeeper/config' ? this.#config() : (this.#znodes.get(path) ?? NO_NODE);
    }
    if (![OP.create, OP.setData, OP.reconfig].includes(op)) return '';
    const [first = '', second = ''] = stringsIn(body);
    if (op !== OP.reconfig) {
      this.#znodes.set(first, second);
      return first;
    }
    if (body.readBigInt64BE(body.length - 8) !== this.#version) return BAD_VERSION;
    const joining = parseMembers(first);
    const leaving = [Number(second), ...joining.map(({ id }) => id)];
    await this.#commit([...this.#members.filter(({ id }) => !leaving.includes(id)), ...joining]);
    return this.#config();
  }
}
