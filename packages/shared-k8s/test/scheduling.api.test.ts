import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from '@quintet/control-plane';
import { expect, test } from 'vitest';
import { kinds } from '../src/index.ts';
import { admin, bundle, client, configMap, plane, setUp } from './bundles.ts';
import { startRelay } from './relay.ts';

test('after a restart, an edit made meanwhile goes before the resources that have none', async () => {
  const order: string[] = [];
  const { start, namespace } = await setUp({
    reconcile: async ({ resource }) => void order.push(resource.metadata.name),
  });
  const stop = await start();
  for (const name of ['a', 'b', 'c']) {
    const metadata = { namespace, name };
    await client.create(bundle, { apiVersion: bundle.apiVersion, kind: 'Bundle', metadata, spec: {} });
    await admin.condition(bundle, metadata, { type: 'Ready', status: 'True' });
  }
  await stop();
  await client.patch(bundle, { namespace, name: 'c' }, { spec: { even: 2 } });
  order.length = 0;
  await start();
  await expect.poll(() => order.slice(0, 3)).toEqual(['c', 'a', 'b']);
});

test('a resource with hundreds of slow writes holds up no other', async () => {
  const relay = await startRelay(plane);
  const held: Call[] = [];
  relay.handle = (call) => (call.url.includes('/slow-') ? held.push(call) : call.pass());
  const { start, set, ready } = await setUp({}, relay.kubeconfig);
  await start();
  await set(
    { children: Array.from({ length: 200 }, (_, index) => configMap(`slow-${index}`, {})) },
    { name: 'big' },
  );
  await expect.poll(() => held.length).toBeGreaterThan(0);
  await set({ children: [configMap('c', {})] });
  await ready();
  expect(held).toHaveLength(16);
  relay.handle = (call) => call.pass();
  await Promise.all(held.map((call) => call.pass()));
});

test("a pass's own writes cause no further pass, though their echoes come first, and another's does", async () => {
  const relay = await startRelay(plane);
  relay.handle = async (call) => {
    const answer = await call.send();
    if (call.method !== 'GET') await sleep(100);
    return call.pass(answer);
  };
  let passes = 0;
  const { start, set, ready, child } = await setUp(
    {
      async reconcile(pass) {
        if (++passes === 1) await pass.patch({ spec: { even: 2 } });
        await pass.children.apply(configMap('c', { pass: String(Math.min(passes, 2)) }));
        if (passes === 2)
          await client.patch(kinds.ConfigMap, child, { data: { theirs: 'x' } }).then(() => sleep(100));
      },
    },
    relay.kubeconfig,
  );
  await start();
  await set({});
  await ready();
  await sleep(400);
  expect(passes).toBe(1);
  await set({ port: 1 });
  await expect.poll(() => passes).toBe(3);
});
