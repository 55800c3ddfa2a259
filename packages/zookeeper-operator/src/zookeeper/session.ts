import type { Socket } from 'node:net';
import { digestResponse } from './digest-md5.ts';
import { FALSE, frame, frames, int32, int64, readString, sized } from './jute.ts';
import { memberLine, parseMemberList, type Member, type MemberList } from './members.ts';
import { dial, type Endpoint } from './socket.ts';

const OP = { create: 1, getData: 4, setData: 5, sync: 9, reconfig: 16, auth: 100, sasl: 102, close: -11 };
const AUTH_XID = -4;
const HEADER_BYTES = 16;
const SESSION_TIMEOUT_MS = 10_000;
const CONFIG_PATH = '/zookeeper/config';
const OPEN_ACL = [int32(1), int32(31), sized('world'), sized('anyone')];

const ERRORS: Record<number, string> = {
  [-8]: 'bad arguments',
  [-13]: 'the new member list has no synced quorum',
  [-14]: 'another reconfig is running',
  [-101]: 'no such znode',
  [-102]: 'not authorised',
  [-103]: 'the version has changed',
  [-110]: 'the znode exists',
  [-112]: 'the session has expired',
  [-115]: 'the login failed',
  [-123]: 'reconfig is disabled',
  [-124]: 'a SASL login is required',
};
export const NO_NODE = -101;
export const BAD_VERSION = -103;
export const NODE_EXISTS = -110;

export class KeeperError extends Error {
  readonly code: number;

  constructor(code: number) {
    super(`${ERRORS[code] ?? 'refused'} (ZooKeeper error ${code})`);
    this.code = code;
  }
}

/** The connection ended before the reply. The request may have been committed all the same. */
export class ConnectionLost extends Error {}

export type MemberChange = { join: Member } | { leave: number } | { members: Member[] };

/** A short ZooKeeper session, one request at a time. It sends no pings, so it lives for its deadline at most. */
export class Session {
  readonly #socket: Socket;
  readonly #replies: AsyncGenerator<Buffer, void>;
  #xid = 0;
  /** The server's last transaction, as of the last reply. */
  zxid = 0n;

  private constructor(socket: Socket) {
    this.#socket = socket;
    this.#replies = frames(socket);
  }

  static async open(endpoint: Endpoint, deadlineMs = SESSION_TIMEOUT_MS): Promise<Session> {
    const session = new Session(dial(endpoint, deadlineMs));
    const noSession = [int64(0n), sized(Buffer.alloc(16))];
    await session.#exchange([int32(0), int64(0n), int32(SESSION_TIMEOUT_MS), ...noSession, FALSE]);
    return session;
  }

  /** A wrong password is accepted here, and shows only when a later request is not authorised. */
  async authenticate(user: string, password: string): Promise<void> {
    await this.#call(OP.auth, [int32(0), sized('digest'), sized(`${user}:${password}`)], AUTH_XID);
  }

  /** A SASL login, which a server may demand before anything else. A wrong password ends the session. */
  async logIn(user: string, password: string): Promise<void> {
    const challenge = readString(await this.#call(OP.sasl, [sized('')]));
    await this.#call(OP.sasl, [sized(digestResponse(challenge, user, password))]);
  }

  /** Catches the server up with the leader, so that the next read is current. */
  async sync(path: string): Promise<void> {
    await this.#call(OP.sync, [sized(path)]);
  }

  async read(path: string): Promise<string> {
    return readString(await this.#call(OP.getData, [sized(path), FALSE]));
  }

  /** A persistent znode with an open ACL. */
  async create(path: string, data?: string): Promise<void> {
    await this.#call(OP.create, [sized(path), sized(data), ...OPEN_ACL, int32(0)]);
  }

  async write(path: string, data: string, version = -1): Promise<void> {
    await this.#call(OP.setData, [sized(path), sized(data), int32(version)]);
  }

  async memberList(): Promise<MemberList> {
    await this.sync(CONFIG_PATH);
    return parseMemberList(await this.read(CONFIG_PATH));
  }

  /** One change, made only if the list is still at `version`. */
  async reconfig(change: MemberChange, version: bigint): Promise<MemberList> {
    const joining = 'join' in change ? memberLine(change.join) : undefined;
    const leaving = 'leave' in change ? String(change.leave) : undefined;
    const members = 'members' in change ? change.members.map(memberLine).join() : undefined;
    const reply = await this.#call(OP.reconfig, [
      sized(joining),
      sized(leaving),
      sized(members),
      int64(version),
    ]);
    return parseMemberList(readString(reply));
  }

  /** Never rejects: a session that cannot be closed expires. */
  async close(): Promise<void> {
    await this.#call(OP.close, []).catch(() => {});
    this.#socket.destroy();
  }

  async #call(op: number, body: Buffer[], xid = ++this.#xid): Promise<Buffer> {
    const reply = await this.#exchange([int32(xid), int32(op), ...body]);
    if (reply.length < HEADER_BYTES || reply.readInt32BE() !== xid)
      throw new ConnectionLost('unexpected reply');
    this.zxid = reply.readBigInt64BE(4);
    const code = reply.readInt32BE(12);
    if (code !== 0) throw new KeeperError(code);
    return reply.subarray(HEADER_BYTES);
  }

  async #exchange(parts: Buffer[]): Promise<Buffer> {
    this.#socket.write(frame(parts));
    const reply = await this.#replies.next().catch((error: Error) => {
      throw new ConnectionLost(error.message);
    });
    if (reply.done) throw new ConnectionLost('the server closed the connection');
    return reply.value;
  }
}
