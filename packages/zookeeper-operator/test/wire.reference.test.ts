import { readFile } from 'node:fs/promises';
import { referenceData } from '@quintet/test-kit';
import { expect, test } from 'vitest';
import { parseServerState, parseSyncedVoters } from '../src/zookeeper/four-letter-words.ts';
import { parseMemberList, voterIds } from '../src/zookeeper/members.ts';
import { Session } from '../src/zookeeper/session.ts';
import { scriptedServer } from './scripted-server.ts';

const recorded = async (file) =>
  JSON.parse(await readFile(referenceData('zookeeper/upstream/wire', file), 'utf8'));
const { exchanges } = await recorded('client-protocol.json');
const words = await recorded('four-letter-words.json');

const CONFIG = '/zookeeper/config';
const SIZE = '/zookeeper-operator/example';
// The recording binds clients to one address, which the operator never does.
const join = (role) => ({
  join: {
    id: 2,
    host: '127.0.0.1',
    quorumPort: 24_282,
    electionPort: 24_382,
    role,
    clientPort: '127.0.0.1:24182',
  },
});

test.each([
  [
    'getData /zookeeper/config, no auth',
    (session) => session.read(CONFIG).then(parseMemberList),
    { version: 0x1_00_00_00_00n },
  ],
  ['auth digest super:example', (session) => session.authenticate('super', 'example'), undefined],
  ['sync', (session) => session.sync(CONFIG), undefined],
  ['create parent', (session) => session.create('/zookeeper-operator'), undefined],
  ['create parent again', (session) => session.create('/zookeeper-operator'), { code: -110 }],
  ['create size node', (session) => session.create(SIZE, 'CLUSTER_SIZE=3'), undefined],
  ['setData size node', (session) => session.write(SIZE, 'CLUSTER_SIZE=1', 0), undefined],
  [
    'reconfig without auth while ACLs are enforced',
    (session) => session.reconfig(join('observer'), 0x1_00_00_00_00n),
    { code: -102 },
  ],
  [
    'add participant 2 that is not running',
    (session) => session.reconfig(join('participant'), 0x1_00_00_00_00n),
    { code: -13 },
  ],
  [
    'remove observer 2',
    (session) => session.reconfig({ leave: 2 }, 0x1_00_00_00_0an),
    { members: [{ id: 1 }] },
  ],
  [
    'add participant 2 after its removal',
    (session) => session.reconfig(join('participant'), 0x1_00_00_00_0cn),
    { members: [{ id: 1 }, { id: 2, role: 'participant', clientPort: 24_182 }] },
  ],
  ['stale config version', (session) => session.reconfig({ leave: 3 }, 1n), { code: -103 }],
])('%s sends the recorded bytes and reads the recorded reply', async (name, call, outcome) => {
  const script = [exchanges[0], exchanges.find((exchange) => exchange.name === name)];
  const sent = [];
  const endpoint = await scriptedServer((request) => {
    const exchange = script[sent.length];
    if (!exchange) return undefined;
    const reply = Buffer.from(exchange.response, 'hex');
    // Requests are numbered within their session, so the numbers are swapped for the recording's.
    if (sent.length > 0 && request.readInt32BE(4) > 0) {
      request.copy(reply, 4, 4, 8);
      request.write(exchange.request.slice(8, 16), 4, 'hex');
    }
    sent.push(request.toString('hex'));
    return reply;
  });
  const session = await Session.open(endpoint);
  const result = await call(session).catch((error) => ({ code: error.code }));
  await session.close();
  expect(sent).toEqual(script.map(({ request }) => request));
  expect({ result }).toMatchObject({ result: outcome });
});

test.each([-8, -123])('the recorded error %i is reported with its code', async (code) => {
  const replies = [exchanges[0], exchanges.find(({ err }) => err === code)].map(({ response }) =>
    Buffer.from(response, 'hex'),
  );
  replies[1].writeInt32BE(1, 4);
  const session = await Session.open(await scriptedServer(() => replies.shift()));
  await expect(session.reconfig({ leave: 1 }, 1n)).rejects.toMatchObject({ code });
  await session.close();
});

test('the recorded four-letter words are understood', () => {
  const modes = ['srvr-leader', 'srvr-follower', 'srvr-observer', 'srvr-no-quorum', 'not-whitelisted'].map(
    (name) => parseServerState(words[name]).mode,
  );
  expect(modes).toEqual(['leader', 'follower', 'observer', 'waiting', 'silent']);
  expect(parseSyncedVoters(words['mntr-leader'])).toBe(3);
  expect(voterIds(parseMemberList(words['conf-joiner-not-yet-member']).members)).toEqual([1, 2]);
  expect(parseMemberList(words['conf-leader']).version).toBe(0x1_00_00_00_11n);
  expect(() => parseMemberList(words['conf-no-quorum'])).toThrow('not in a known format');
});
