import { describe, test } from 'vitest';
import { sourceKinds } from '../src/flux/kinds.ts';
import { addonsLayer, archiveOf, digestOf, installStandInCrds, layerManifest } from './kit/index.ts';
import { useStandInRig } from './stand-in-rig.ts';

const world = useStandInRig({
  args: ['--max-artifact-size=2'],
  env: { SC_TIMEOUT: '5s' },
  without: ['Bucket'],
});

describe.concurrent('sources', () => {
  test.for(sourceKinds.slice(1))(
    'a $kind supplies a layer, even if its CRD comes late',
    async (kind, { expect }) => {
      const s = await world.scene();
      await s.create('l', { source: { kind: `${kind.plural}.source.toolkit.fluxcd.io` } });
      expect((await s.reason('l', 'SourceNotFound')).state).toBe('Pending');
      if (kind.kind === 'Bucket') await installStandInCrds(world.rig.admin);
      const archive = await archiveOf({ 'l/a.yaml': [s.manifest('a')] });
      await world.offer(
        s.namespace,
        { ...world.server.offer(archive), digest: digestOf(archive, 'sha512') },
        { kind },
      );
      await s.deployed('l');
    },
  );

  test('a kustomization decides what is in the layer, and may reach up', async ({ expect }) => {
    const s = await world.scene();
    await s.commit({
      'l/kustomization.yaml': 'namePrefix: x-\nresources: [../shared]',
      'l/ignored.yaml': [s.manifest('ignored')],
      'shared/kustomization.yaml': 'resources: [a.yaml]',
      'shared/a.yaml': [s.manifest('a')],
    });
    await s.create('l');
    expect((await s.deployed('l')).resources).toMatchObject([{ name: 'x-a' }]);
  });

  test('a new digest at the same revision is applied, and a new path touches only what differs', async ({
    expect,
  }) => {
    const s = await world.scene();
    const offer = async (files) =>
      world.offer(s.namespace, world.server.offer(await archiveOf(files), 'same'));
    await offer({ 'l/a.yaml': [s.manifest('a')] });
    await s.create('l');
    await s.deployed('l');
    await offer({
      'l/a.yaml': ['a', 'b'].map((name) => s.manifest(name)),
      'm/a.yaml': ['a', 'b', 'c'].map((name) => s.manifest(name)),
    });
    await s.release('b');
    await s.change('l', { source: { path: './m' } });
    await s.deployed('l');
    expect((await s.writes()).map(({ name }) => name)).toEqual(['a', 'b', 'c']);
  });
});

describe.concurrent('bad input touches nothing', () => {
  const offer = async (s, files, change = {}) =>
    world.offer(s.namespace, {
      ...world.server.offer(Buffer.isBuffer(files) ? files : await archiveOf(files)),
      ...change,
    });
  const good = (s) => ({ 'l/new.yaml': [s.manifest('new')] });
  const withFile = (name, content) => (s) => s.commit({ ...good(s), [name]: content });
  test.for([
    [
      'a missing directory',
      (s) => s.commit({ 'other/a.txt': s.namespace }),
      'PathNotFound',
      './l is not in the source',
    ],
    ['a file as path', (s) => s.commit({ l: s.namespace }), 'PathNotFound', 'not a directory'],
    [
      'an empty directory',
      (s) => s.commit({ 'l/a.yaml': '# none\n---\n', 'l/README.md': 'x' }),
      'EmptySource',
      './l',
    ],
    ['broken YAML', withFile('l/z.yaml', 'a: [1'), 'InvalidManifest', 'l/z.yaml: '],
    [
      'a duplicate',
      (s) => s.commit({ ...good(s), 'l/z.yml': [s.manifest('new')] }),
      'InvalidManifest',
      'l/new.yaml and l/z.yml',
    ],
    [
      'a broken kustomization',
      withFile('l/kustomization.yaml', 'resources: [absent.yaml]'),
      'BuildFailed',
      'absent.yaml',
    ],
    [
      'a bad digest',
      (s) => offer(s, good(s), { digest: `sha256:${'0'.repeat(64)}` }),
      'ArtifactFailed',
      'its digest is',
    ],
    ['an unknown digest', (s) => offer(s, good(s), { digest: 'blake3:00' }), 'ArtifactFailed', 'blake3'],
    [
      'a lost artifact',
      (s) => offer(s, good(s), { url: `${world.server.url}/lost` }),
      'ArtifactFailed',
      'HTTP 404',
    ],
    ['an oversized archive', withFile('zeros', Buffer.alloc(3 * 2 ** 20)), 'ArtifactTooLarge', '2 MiB'],
    [
      'an escaping archive',
      withFile('../escape.yaml', 'a: 1'),
      'InvalidArtifact',
      '../escape.yaml leaves the archive',
    ],
    [
      'too many releases',
      (s) => s.commitLayers({ l: Array.from({ length: 2001 }, (_, index) => `r${index}`) }),
      'LayerTooLarge',
      '2001 objects',
    ],
    ['no archive', (s) => offer(s, Buffer.from('plain text')), 'InvalidArtifact', 'refused'],
    [
      'a failing source',
      async (s) =>
        world.offer(s.namespace, world.server.offer(await archiveOf(good(s))), {
          ready: { status: 'False', message: 'auth failed' },
        }),
      'SourceNotReady',
      'addons is not ready: auth failed',
    ],
  ] as const)('%s', async ([, spoil, reason, words], { expect }) => {
    const s = await world.scene();
    await s.deploy({ l: ['a'] }, { interval: '0s' });
    const { revision } = await s.deployed('l');
    await spoil(s);
    const state = ['ArtifactFailed', 'SourceNotReady'].includes(reason) ? 'Pending' : 'Failed';
    expect(await s.reason('l', reason)).toMatchObject({
      state,
      revision,
      message: expect.stringContaining(words),
    });
    await expect.poll(() => s.events('l')).toContainEqual(expect.stringContaining(words));
    await s.deployed('l', await s.commitLayers({ l: ['a'] }));
    expect(await s.writes()).toHaveLength(1);
  });

  test('a silent source-controller is retried until it is back', async ({ expect }) => {
    const s = await world.scene();
    const artifact = world.server.offer(await archiveOf(good(s)));
    const { pathname } = new URL(artifact.url);
    world.server.silent.add(pathname);
    await world.offer(s.namespace, artifact);
    await s.create('l');
    expect((await s.reason('l', 'ArtifactFailed')).message).toMatch('not done after 5 s');
    expect(await s.writes()).toEqual([]);
    world.server.silent.delete(pathname);
    await s.deployed('l');
  });

  test.for([
    [{ interval: '-1m' }, 'spec.interval'],
    [{ timeout: 'soon' }, 'spec.timeout'],
    [{ source: { kind: 'ConfigMap' } }, 'spec.source.kind'],
    [{ source: { path: './a/../..' } }, 'spec.source.path'],
    [{ prereqs: { k8sVersion: 'new' } }, 'spec.prereqs.k8sVersion'],
    [{ prereqs: { dependsOn: ['a@>=x.y!'] } }, 'spec.prereqs.dependsOn[0]'],
  ] as const)('the spec %j, whose layer can still be deleted', async ([spec, field], { expect }) => {
    const s = await world.scene();
    await s.create('l', spec);
    expect(await s.reason('l', 'InvalidSpec')).toMatchObject({
      state: 'Failed',
      message: expect.stringContaining(field),
    });
    await s.client.delete(addonsLayer, await s.layer('l'));
    await s.layerGone('l');
    await expect.poll(() => world.operator.metrics()).not.toContain(s.of('l'));
  });

  test('a name too long for a label', async ({ expect }) => {
    const { admin } = world.rig;
    const name = 'x'.repeat(64);
    await admin.client.create(addonsLayer, layerManifest(name, { source: { name: 'none', path: './' } }));
    expect(
      (await admin.condition(addonsLayer, { name }, { type: 'Ready', reason: 'InvalidSpec' })).message,
    ).toMatch('metadata.name');
  });
});

test('a layer follows one of another shard, and adopts from it', async ({ expect }) => {
  const s = await world.scene();
  await world.operator.stop();
  await s.commitLayers({ a: ['x', 'moved'], b: ['y'] });
  for (const [shard, needs] of Object.entries({ a: [], b: ['a'] })) {
    await s.create(shard, { needs, interval: '0s' });
    await s.change(shard, {}, { labels: { shard } });
    const env = { DATA_PATH: `${world.rig.plane.dir}/${shard}` };
    await world.rig.start({ args: [`--watch-label-selector=shard=${shard}`], env });
  }
  await s.deployed('b');
  const { uid } = (await s.find('moved')).metadata;
  await s.deployed('b', await s.commitLayers({ a: ['x'], b: ['y', 'moved'] }));
  expect((await s.find('moved')).metadata).toMatchObject({ uid, labels: { 'kraan/layer': s.of('b') } });
});
