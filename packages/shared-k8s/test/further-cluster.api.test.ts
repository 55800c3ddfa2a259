import { startControlPlane, type ControlPlane } from '@quintet/control-plane';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Cluster, fromFiles, kinds } from '../src/index.ts';
import { createLogger } from '../src/process/log.ts';

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterAll(() => plane?.stop());

const configMap = (name: string) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace: 'default', name },
});

function closedAfterwards(cluster: Cluster): Cluster {
  onTestFinished(() => cluster.close());
  return cluster;
}

test("a further cluster has the first one's name and write guard, and not its namespaces", async () => {
  let leading = true;
  const guard = () => {
    if (!leading) throw new Error('not leading');
  };
  const config = fromFiles(plane.kubeconfig);
  const first = closedAfterwards(new Cluster(config, { name: 'first', namespaces: ['kube-system'], guard }));
  const further = closedAfterwards(first.open(config));
  const created = await further.client.create(kinds.ConfigMap, { ...configMap('a'), data: { a: 'b' } });
  expect(created.metadata.managedFields).toMatchObject([{ manager: 'first' }]);
  const cache = further.watch({ kind: kinds.ConfigMap });
  await further.synced();
  expect(cache.get('default/a')).toBeDefined();
  leading = false;
  await expect(further.client.update(kinds.ConfigMap, created)).rejects.toThrow('not leading');
});

test('one watch can end while the others go on', async () => {
  const cluster = closedAfterwards(new Cluster(fromFiles(plane.kubeconfig)));
  const writer = closedAfterwards(cluster.open(fromFiles(plane.kubeconfig)));
  const sources = [{ kind: kinds.ConfigMap }, { kind: kinds.ConfigMap }];
  const [ended, kept] = sources.map((source) => cluster.watch(source));
  await cluster.synced();
  cluster.unwatch(sources[0]);
  for (const name of ['b', 'c']) {
    await writer.client.create(kinds.ConfigMap, configMap(name));
    await expect.poll(() => kept.get(`default/${name}`)).toBeDefined();
  }
  expect(ended.get('default/b')).toBeUndefined();
});

test('a watch that the server refuses is reported', async () => {
  const refused = Promise.withResolvers();
  const options = { onWatchFailure: refused.resolve, log: createLogger('silent') };
  closedAfterwards(new Cluster(fromFiles(await plane.kubeconfigFor('wrong')), options)).watch({
    kind: kinds.ConfigMap,
  });
  expect(await refused.promise).toMatchObject({ code: 401 });
});
