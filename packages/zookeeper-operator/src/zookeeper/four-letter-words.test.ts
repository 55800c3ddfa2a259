import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { leaderView } from './four-letter-words.ts';

test('a leader is read however many top-level znodes swell its metrics', async () => {
  const others = Array.from(
    { length: 20_000 },
    (_, index) => `zk_read_per_namespace_sum{key="app-${index}"}\t1.0\n`,
  ).join('');
  const replies = {
    conf: 'server.1=a:2888:3888:participant\nversion=1f',
    mntr: `${others}zk_synced_followers\t3.0\n${others}zk_synced_non_voting_followers\t1.0\n`,
  };
  const server = createServer((socket) => socket.once('data', (word) => socket.end(replies[String(word)])));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  expect(await leaderView({ ip: '127.0.0.1', port: server.address().port })).toMatchObject({
    syncedVoters: 3,
    version: 0x1fn,
  });
});
