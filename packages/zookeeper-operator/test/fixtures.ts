import { spec as schema } from '../src/api/spec.ts';
import type { Stage } from '../src/api/stage.ts';
import type { Ensemble, Server } from '../src/ensemble.ts';
import { memberOf, type Subject } from '../src/resources/names.ts';

export function subjectOf(spec: object = {}, stage: Stage = { launcher: 'Operator' }): Subject {
  return { metadata: { name: 'zk', namespace: 'ns', uid: 'this' }, spec: schema.parse(spec), stage };
}

export const lineOf = (id: number) => memberOf(subjectOf(), id);

export function server(id: number, changes: Partial<Server> = {}): Server {
  const healthy = { revision: 'old', ready: true, terminating: false, stuck: undefined, hasRun: true };
  return { id, name: `zk-${id - 1}`, mode: 'follower', security: {}, ...healthy, ...changes };
}

export const down: Partial<Server> = { mode: 'closed', ready: false };

/** Servers under a leader, if one is given, that counts every serving voter as synced. */
export function ensembleOf(
  servers: Server[],
  leader?: number,
  voters = servers.map(({ id }) => id),
): Ensemble {
  if (!leader) return { servers, leader: undefined };
  const syncedVoters = servers.filter(({ id, mode }) => voters.includes(id) && mode === 'follower').length;
  const endpoint = { ip: '127.0.0.1', port: 2181 };
  return {
    servers,
    leader: { id: leader, members: voters.map(lineOf), version: 1n, zxid: 1n, syncedVoters, endpoint },
  };
}
