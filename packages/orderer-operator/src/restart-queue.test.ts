import { expect, test } from 'vitest';
import {
  earliestRepeat,
  enqueue,
  entriesOf,
  finish,
  goTime,
  parseGoTime,
  parseRestarts,
  tidy,
} from './restart-queue.ts';

const wish = (node: string, derived: string[], requested: string[] = []) => ({
  node,
  msp: 'm',
  derived,
  requested,
});

test('all reasons of a node merge into one entry that keeps its place; only requests outlast their cause', () => {
  const restarts = parseRestarts('');
  const queue = () => entriesOf(restarts).map(({ CRName, Reason }) => `${CRName} ${Reason}`);
  enqueue(restarts, wish('a', ['tlsUpdate']), 0);
  enqueue(restarts, wish('b', ['nodeOU']), 0);
  enqueue(restarts, wish('a', ['tlsUpdate'], ['restartAction']), 0);
  expect(queue()).toEqual(['a tlsUpdate,restartAction', 'b nodeOU']);
  for (const node of ['a', 'b']) enqueue(restarts, wish(node, []), 0);
  expect(queue()).toEqual(['a restartAction']);
});

test('the log keeps ten entries, and holds a reason back for the wait time', () => {
  const restarts = parseRestarts('{"Queues":null,"Log":null}');
  for (let time = 1; time <= 12; time++)
    finish(restarts, enqueue(restarts, wish('a', ['tlsUpdate', 'specUpdate']), 0), 'completed', time);
  expect(restarts.Log['a']).toHaveLength(10);
  expect(
    ['tlsUpdate', 'specUpdate', 'nodeOU'].map((reason) => earliestRepeat(restarts, 'a', reason, 100)),
  ).toEqual([112, 0, 0]);
});

test('overdue restarts expire, and nodes that are gone are forgotten', () => {
  const entry = (CRName: string) => ({ CRName, Status: 'waiting', CheckUntilTimestamp: goTime(1000) });
  const restarts = parseRestarts(
    JSON.stringify({ Queues: { m: [entry('a'), entry('gone')] }, Log: { gone: [] } }),
  );
  tidy(restarts, (node) => node === 'a', 1000);
  expect(restarts).toMatchObject({ Queues: { m: [] }, Log: { a: [{ Status: 'expired' }] } });
  expect(Object.keys(restarts.Log)).toEqual(['a']);
});

test("Go's times are read, with any zone and a monotonic part", () => {
  expect(parseGoTime('2027-01-02 16:04:05.123456789 +0100 CET m=+3.1')).toBe(
    Date.parse('2027-01-02T15:04:05.123Z'),
  );
});
