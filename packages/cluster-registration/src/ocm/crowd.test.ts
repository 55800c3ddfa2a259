import { expect, test } from 'vitest';
import { Crowd } from './crowd.ts';

test('turns passes away while a hub is behind, and calls them back in order as requests end', async () => {
  const called = [];
  const crowd = new Crowd((key) => called.push(key));
  const pending = [];
  while (crowd.admits('first')) {
    const request = Promise.withResolvers();
    pending.push({ ...request, ended: crowd.count(request.promise).catch(() => {}) });
  }
  expect([crowd.admits('second'), crowd.admits('first'), called]).toEqual([false, false, []]);
  pending[0].resolve();
  pending[1].reject(new Error('refused'));
  pending[2].resolve();
  await Promise.all(pending.slice(0, 3).map(({ ended }) => ended));
  expect([called, crowd.admits('first')]).toEqual([['first', 'second'], true]);
});
