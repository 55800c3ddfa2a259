import { readdirSync } from 'node:fs';
import { bundleOf, referenceData, startRig } from '@quintet/test-kit';
import { parseManifests } from '@quintet/shared-k8s';
import { execa } from 'execa';
import { afterAll, expect, test } from 'vitest';
import { istio } from '../src/api/istio.ts';
import { meshGateway } from '../src/api/mesh-gateway.ts';
import { remoteIstio } from '../src/api/remote-istio.ts';
import { istioCrds } from '../src/crds/definitions.ts';
import { istioSchemas } from '../src/crds/schemas.ts';
import { clusterWide, handle, OPERATOR, upstream } from './meshes.ts';

const OPEN = 'x-kubernetes-preserve-unknown-fields';

/** Each field as `<path> <type>`. With `detail`, also its values and required fields. */
function fields(schema, path = '', detail = true): string[] {
  const children = [
    ...Object.entries(schema.properties ?? {}),
    ['[]', schema.items],
    ['{}', schema.additionalProperties],
  ];
  const own = detail
    ? [path, schema.type, schema[OPEN], schema.enum, schema.required?.toSorted()].join(' ')
    : path + (schema[OPEN] ? ' open' : '');
  return [
    own,
    ...children.flatMap(([name, child]) => (child ? fields(child, `${path}.${name}`, detail) : [])),
  ].sort();
}

const columnsOf = (version) =>
  version.additionalPrinterColumns?.map(({ name, type, jsonPath }) => [name, type, jsonPath]);

test("Istio's CRDs have the official names, versions, columns, field paths and types", () => {
  const summary = (crds) =>
    Object.fromEntries(
      crds.map(({ metadata, spec }) => {
        const versions = spec.versions.map((version) => [
          version.name,
          [version.storage, version.subresources, columnsOf(version), fields(version.schema.openAPIV3Schema)],
        ]);
        return [
          metadata.name,
          { names: spec.names, scope: spec.scope, versions: Object.fromEntries(versions) },
        ];
      }),
    );
  expect(summary(istioCrds(istioSchemas()['1.30']))).toEqual(summary(upstream('crds/istio-1.30.3.yaml')));
});

test.each([istio, meshGateway, remoteIstio])(
  "$kind keeps every field and column of the Go operator's",
  async ({ plural }) => {
    const printed = parseManifests(Buffer.from((await execa(bundleOf(OPERATOR), ['crds'])).stdout));
    const [ours] = printed.find(({ spec }) => spec.names.plural === plural).spec.versions;
    const [theirs] = upstream(`crds/istio.banzaicloud.io_${plural}.yaml`)[0].spec.versions;
    const [have, need] = [ours, theirs].map(({ schema }) =>
      fields(schema.openAPIV3Schema, '', false).map((path) => path.replace(/^\.metadata.*/, '')),
    );
    const open = have.filter((path) => path.endsWith(' open')).map((path) => path.replace(' open', ''));
    const kept = (path: string) =>
      have.includes(path) || open.some((parent) => `${path}.`.startsWith(`${parent}.`));
    expect(need.map((path) => path.replace(' open', '')).filter((path) => !kept(path))).toEqual([]);
    expect(columnsOf(ours)).toEqual(columnsOf(theirs));
  },
);

const rig = await startRig(OPERATOR);
afterAll(() => rig.stop());
await rig.start({ args: ['--spiffe-address=operator.example:443', '--spiffe-bind-address=127.0.0.1:0'] });
const samples = readdirSync(referenceData('istio/upstream/samples')).map((file) => ({
  file,
  sample: upstream(`samples/${file}`)[0],
}));
const ofKind = (kind: string) => samples.filter(({ sample }) => sample.kind === kind);

async function apply(kind, file: string, name: string, namespace: string) {
  await rig.admin.kubectl(['apply', '-n', namespace, '-f', referenceData('istio/upstream/samples', file)]);
  return handle(rig.admin, kind, namespace, name);
}

test.each(ofKind('Istio'))(
  '$file is refused at 1.10.4, and installs with the version raised',
  async ({ file, sample }) => {
    const plane = await apply(istio, file, sample.metadata.name, await rig.admin.namespace());
    expect((await plane.reaches('ReconcileFailed')).ErrorMessage).toMatch(
      /^spec.version: "1.10.4" is not supported/,
    );
    expect(await clusterWide(rig.admin, plane.revision)).toEqual([]);
    await plane.change({ version: '1.30' });
    await plane.reaches('Reconciling', ({ conditions }) =>
      conditions.some(({ message }) => message?.startsWith('waiting for Deployment istiod')),
    );
    expect(
      await rig.admin.kubectl([
        'get',
        'deployments,daemonsets,configmaps',
        '-n',
        plane.namespace,
        '-o',
        'json',
      ]),
    ).not.toContain('1.10.4');
    await plane.remove();
  },
);

test('the samples of the other two kinds are accepted', async () => {
  const namespace = await rig.admin.namespace();
  await handle(rig.admin, istio, namespace, 'cp').create({ version: '1.30' });
  for (const { file, sample } of ofKind('MeshGateway')) {
    await (
      await apply(meshGateway, file, sample.metadata.name, namespace)
    ).reaches('Reconciling', ({ conditions }) =>
      JSON.stringify(conditions).includes('the address of Service'),
    );
  }
  for (const { file, sample } of ofKind('RemoteIstio')) {
    const remote = await apply(remoteIstio, file, sample.metadata.name, namespace);
    expect((await remote.reaches('ReconcileFailed')).ErrorMessage).toMatch(/^there is no Secret/);
  }
});
