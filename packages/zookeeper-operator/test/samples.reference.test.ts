import { readdir, readFile } from 'node:fs/promises';
import { parseManifests } from '@quintet/shared-k8s';
import { bundleOf, isWrite, referenceData } from '@quintet/test-kit';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { childNames, childrenIn, ensembleIn } from './ensembles.ts';
import { podlessRig } from './podless-rig.ts';

const upstream = (...parts) => referenceData('zookeeper/upstream', ...parts);
const { rig, admin, settled } = await podlessRig();
const operator = await rig.start();

test.each(await readdir(upstream('samples')))(
  '%s is accepted unchanged and gets its children',
  async (file) => {
    const path = upstream('samples', file);
    const [{ metadata, spec }] = parseManifests(await readFile(path));
    const zk = ensembleIn(admin, metadata.namespace ?? (await admin.namespace()), metadata.name);
    await admin.kubectl(['apply', '--validate=strict', '-n', zk.namespace, '-f', path]);
    await settled(zk);
    await zk.condition('SpecIgnored', { status: 'False' });
    expect((await zk.get()).spec).toMatchObject(spec);

    const children = await childrenIn(admin, zk.namespace);
    delete children['Service/kubernetes'];
    const account = spec.pod?.serviceAccountName ? [`ServiceAccount/${spec.pod.serviceAccountName}`] : [];
    const expected = [...childNames(zk.name), ...account].sort();
    expect(Object.keys(children).sort()).toEqual(expected);
    const { replicas, volumeClaimTemplates = [] } = children[`StatefulSet/${zk.name}`].spec;
    expect([replicas, volumeClaimTemplates.length]).toEqual([
      spec.replicas ?? 3,
      spec.storageType === 'ephemeral' ? 0 : 1,
    ]);

    const rendered = parseManifests(
      (await execa(bundleOf('zookeeper-operator'), ['render', '-f', path], { encoding: 'buffer' })).stdout,
    );
    expect(rendered.map((child) => `${child.kind}/${child.metadata.name}`).sort()).toEqual(
      expected.filter((name) => !name.startsWith('Secret')),
    );

    await operator.idle();
    const before = (await rig.requests()).length;
    await zk.reconciled();
    expect(
      (await rig.requests())
        .slice(before)
        .filter(isWrite)
        .filter(({ subresource }) => subresource !== 'status'),
    ).toEqual([]);

    // Three samples name the same resource in `default`, and nothing here collects garbage.
    await zk.remove();
    await admin.kubectl(['delete', '--ignore-not-found', '-n', zk.namespace, ...expected]);
  },
);

test("our CRD has the original's names, columns and every one of its fields", async () => {
  const [theirs] = parseManifests(
    await readFile(upstream('crds/zookeeper.pravega.io_zookeeperclusters.yaml')),
  );
  const ours = JSON.parse(await admin.kubectl(['get', 'crd', theirs.metadata.name, '-o', 'json']));
  expect(ours.spec).toMatchObject({
    group: theirs.spec.group,
    scope: theirs.spec.scope,
    names: theirs.spec.names,
  });
  const columns = ({ spec }) =>
    spec.versions[0].additionalPrinterColumns
      .filter(({ priority }) => !priority)
      .map(({ name, type, jsonPath }) => [name, type, jsonPath]);
  expect(columns(ours)).toEqual(columns(theirs));

  const lacking = (their, our, path) => {
    if (our?.type !== their.type) return [path];
    if (our['x-kubernetes-preserve-unknown-fields']) return [];
    if (their.items) return lacking(their.items, our.items, `${path}[]`);
    return Object.entries(their.properties ?? {}).flatMap(([field, schema]) =>
      lacking(schema, our.properties?.[field], `${path}.${field}`),
    );
  };
  const schemaOf = ({ spec }) => spec.versions[0].schema.openAPIV3Schema;
  expect(lacking(schemaOf(theirs), schemaOf(ours), '')).toEqual([]);
});
