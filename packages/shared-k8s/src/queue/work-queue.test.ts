import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { WorkQueue } from './work-queue.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function queueOf(workers, handle = (_key, _aside) => sleep(10)) {
  const runs: string[] = [];
  const begun = performance.now();
  const work = async (key, aside) => {
    // To the ten below, since the fake clock counts a turn of the event loop as a millisecond.
    runs.push(`${key}@${Math.floor((performance.now() - begun) / 10) * 10}`);
    await handle(key, aside);
  };
  const queue = new WorkQueue({ name: 'test', workers, minRetryMs: 100, maxRetryMs: 400, work });
  queue.start();
  return { queue, runs };
}

test('a burst of adds runs once, and adds during a run cause one more after it', async () => {
  const { queue, runs } = queueOf(4);
  for (let i = 0; i < 5; i++) queue.add('a');
  await vi.advanceTimersByTimeAsync(5);
  for (let i = 0; i < 5; i++) queue.add('a');
  await vi.runAllTimersAsync();
  expect(runs).toEqual(['a@0', 'a@10']);
});

test('changed keys overtake those of the first list, even one that was already waiting', async () => {
  const { queue, runs } = queueOf(1);
  for (const key of ['a', 'b', 'c']) queue.add(key, 'low');
  await vi.advanceTimersByTimeAsync(1);
  queue.add('new');
  queue.add('c');
  await vi.runAllTimersAsync();
  expect(runs).toEqual(['a@0', 'new@10', 'c@20', 'b@30']);
});

test('runs that never wait leave room for an event between them', async () => {
  vi.useRealTimers();
  const order: string[] = [];
  const { queue } = queueOf(4, async (key) => {
    if (order.push(key) === 1) setImmediate(() => queue.add('changed'));
  });
  for (const key of 'abcdef') queue.add(key, 'low');
  await expect.poll(() => order).toEqual(['a', 'b', 'changed', 'c', 'd', 'e', 'f']);
});

test('retries double up to the limit, and start over after a success', async () => {
  const { queue, runs } = queueOf(1, async (key) => {
    if (runs.length === 5) queue.forget(key);
    if (runs.length < 6) queue.retry(key);
  });
  queue.add('a');
  await vi.runAllTimersAsync();
  expect(runs).toEqual(['a@0', 'a@100', 'a@300', 'a@700', 'a@1100', 'a@1200']);
});

test('the shortest delay wins, and a run cancels what was scheduled before it', async () => {
  const { queue, runs } = queueOf(1);
  for (const delay of [500, 200, 900]) queue.addAfter('a', delay);
  queue.addAfter('b', 700);
  queue.add('b');
  await vi.runAllTimersAsync();
  expect(runs).toEqual(['b@0', 'a@200']);
});

test('a key that waits aside frees its worker, but does not run twice at once', async () => {
  const { queue, runs } = queueOf(1, (key, aside) => (key === 'hung' ? aside(() => sleep(1000)) : sleep(10)));
  for (const key of ['hung', 'a', 'b']) queue.add(key);
  await vi.advanceTimersByTimeAsync(50);
  queue.add('hung');
  await vi.runAllTimersAsync();
  expect(runs).toEqual(['hung@0', 'a@0', 'b@10', 'hung@1000']);
});

test('a run that ends while still waiting aside neither leaks nor adds a worker', async () => {
  const { queue, runs } = queueOf(1, async (key, aside) =>
    key === 'late' ? void aside(() => sleep(100)) : sleep(10),
  );
  queue.add('late');
  await vi.advanceTimersByTimeAsync(200);
  for (const key of ['a', 'b']) queue.add(key);
  await vi.runAllTimersAsync();
  expect(runs).toEqual(['late@0', 'a@200', 'b@210']);
});

test('stopping waits for running keys and starts no others', async () => {
  const { queue, runs } = queueOf(1);
  for (const key of ['a', 'b']) queue.add(key);
  await vi.advanceTimersByTimeAsync(1);
  const stopped = vi.fn();
  void queue.stop().then(stopped);
  await vi.advanceTimersByTimeAsync(5);
  expect(stopped).not.toHaveBeenCalled();
  await vi.runAllTimersAsync();
  expect(stopped).toHaveBeenCalled();
  expect(runs).toEqual(['a@0']);
});
