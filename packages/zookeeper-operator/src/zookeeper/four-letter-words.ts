import { parseMemberList, type MemberList } from './members.ts';
import { dial, type Endpoint } from './socket.ts';

const TIMEOUT_MS = 3000;
const MAX_REPLY = 1024 * 1024;
/** `mntr` has several lines for each top-level znode, so it can be of any length. */
const OTHER_METRICS = /^(?!zk_synced_).*\n/gm;

/**
 * What a server says of itself. `waiting` runs but has no quorum, `closed` refuses connections, and
 * `silent` gave no usable answer, which may be the network's fault.
 */
export type Mode = 'leader' | 'follower' | 'observer' | 'waiting' | 'closed' | 'silent';

export interface LeaderView extends MemberList {
  /** Voters in step with the leader, itself included. */
  syncedVoters: number;
}

/** The reply, less the lines that `unwanted` matches. They are dropped as they come, and count towards no limit. */
async function ask(endpoint: Endpoint, word: string, unwanted?: RegExp): Promise<string> {
  const socket = dial(endpoint, TIMEOUT_MS).setEncoding('utf8');
  socket.write(word);
  let reply = '';
  for await (const chunk of socket) {
    reply += chunk as string;
    if (unwanted) reply = reply.replace(unwanted, '');
    if (reply.length > MAX_REPLY) throw new Error(`the reply to ${word} is too long`);
  }
  return reply;
}

export function parseServerState(srvr: string): { mode: Mode; zxid?: bigint } {
  const mode = /^Mode: (leader|follower|observer)$/m.exec(srvr)?.[1] as Mode | undefined;
  const zxid = /^Zxid: (0x[\da-f]+)$/m.exec(srvr)?.[1];
  if (mode && zxid) return { mode, zxid: BigInt(zxid) };
  return { mode: srvr.includes('not currently serving requests') ? 'waiting' : 'silent' };
}

/** Never rejects. Unlike a session, a four-letter word is not a transaction, so it costs no write. */
export function serverState(endpoint: Endpoint): Promise<{ mode: Mode; zxid?: bigint }> {
  return ask(endpoint, 'srvr').then(parseServerState, (error: NodeJS.ErrnoException) => ({
    mode: error.code === 'ECONNREFUSED' ? 'closed' : 'silent',
  }));
}

export function parseSyncedVoters(mntr: string): number {
  const value = (name: string): number => Number(new RegExp(`^zk_${name}\\t(\\S+)$`, 'm').exec(mntr)?.[1]);
  const synced = 1 + value('synced_followers') - value('synced_non_voting_followers');
  if (Number.isNaN(synced)) throw new Error('the server no longer leads');
  return synced;
}

export async function leaderView(endpoint: Endpoint): Promise<LeaderView> {
  const [conf, mntr] = await Promise.all([ask(endpoint, 'conf'), ask(endpoint, 'mntr', OTHER_METRICS)]);
  return { ...parseMemberList(conf), syncedVoters: parseSyncedVoters(mntr) };
}
