import { expect, test } from 'vitest';
import { scriptedServer } from '../../test/scripted-server.ts';
import { carryOut } from './admin.ts';
import { frame, int32, int64, sized } from './jute.ts';
import { Session } from './session.ts';

const LIST = 'server.1=a:2888:3888:participant;0.0.0.0:2181\nversion=10';
const NAMES = {
  0: 'connect',
  1: 'create',
  4: 'get',
  5: 'set',
  9: 'sync',
  16: 'reconfig',
  100: 'auth',
  [-11]: 'close',
};

/** Orders server 2 out. `outcomes` gives an error code, or null for a closed connection, to a kind of request. */
async function order(outcomes, changes = {}) {
  const seen = [];
  const endpoint = await scriptedServer((request) => {
    const isSize = request.includes('/zookeeper-operator');
    const name = NAMES[request.readInt32BE(8)] + (isSize ? ' size' : '');
    seen.push(name);
    if (outcomes[name] === null) return undefined;
    return frame([
      request.subarray(4, 8),
      int64(7n),
      int32(outcomes[name] ?? 0),
      sized(isSize ? 'CLUSTER_SIZE=2' : LIST),
    ]);
  });
  const given = {
    endpoint,
    password: 'p',
    name: 'zk',
    size: 1,
    version: 0x10n,
    change: { leave: 2 },
    ...changes,
  };
  return { result: await carryOut(given).catch((error) => error.message), seen };
}

test('it syncs and reads the list, writes the size, and only then changes membership', async () => {
  const { result, seen } = await order({});
  expect(seen).toEqual(['connect', 'auth', 'sync', 'get', 'get size', 'set size', 'reconfig', 'close']);
  expect(result.list).toMatchObject({ version: 0x10n, members: [{ id: 1, host: 'a', clientPort: 2181 }] });
});

test('a right size znode is not written, and a missing one is created', async () => {
  expect((await order({}, { size: 2, change: undefined })).seen.slice(4)).toEqual(['get size', 'close']);
  expect((await order({ 'get size': -101 }, { change: undefined })).seen.slice(4)).toEqual([
    'get size',
    'create size',
    'create size',
    'close',
  ]);
});

test.each([
  [{ connect: null }, 'connecting failed'],
  [{ get: -102 }, 'reading the member list failed: not authorised'],
  [{ 'set size': -102 }, 'writing the size znode failed'],
  [{ reconfig: -13 }, 'reconfig failed: the new member list has no synced quorum'],
])('%j names the step that failed, and goes no further', async (outcomes, message) => {
  const { result, seen } = await order(outcomes);
  expect(result).toContain(message);
  expect(seen.findLast((name) => name !== 'close')).toBe(Object.keys(outcomes)[0]);
});

test('a changed list, a version conflict and a lost reply each call for a new decision', async () => {
  expect(await order({}, { version: 0xfn })).toEqual({
    result: undefined,
    seen: ['connect', 'auth', 'sync', 'get', 'close'],
  });
  expect((await order({ reconfig: -103 })).result).toBeUndefined();
  expect((await order({ reconfig: null })).result).toBeUndefined();
});

test('a silent server, another protocol and a host name are each refused', async () => {
  await expect(Session.open(await scriptedServer(() => Buffer.alloc(0)), 50)).rejects.toThrow(
    'no answer within',
  );
  await expect(Session.open(await scriptedServer(() => Buffer.from('HTTP/1.1 400')))).rejects.toThrow(
    "not in ZooKeeper's protocol",
  );
  await expect(Session.open({ ip: 'localhost', port: 2181 })).rejects.toThrow('not an IP address');
});
