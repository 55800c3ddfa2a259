import { keyOf } from '@quintet/shared-k8s';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { planeWith } from '../../test/planes.ts';
import { settleClaims } from '../claims.ts';
import { meshNetworks } from './mesh-config.ts';
import { injectionWebhook, tagWebhooks } from './webhooks.ts';

const matches = ({ matchExpressions }, labels) =>
  matchExpressions.every(({ key, operator, values }) =>
    operator === 'DoesNotExist' ? !(key in labels) : values.includes(labels[key]) === (operator === 'In'),
  );

function injectors(specs: object[], namespace: object, pod: object): string[] {
  const planes = specs.map((spec, index) => planeWith(spec, `p${index}`));
  const claims = settleClaims(
    planes.map((plane) => ({ key: keyOf(plane), plane })),
    { tag: () => undefined },
  );
  const webhooks = planes
    .flatMap((plane) => [injectionWebhook(plane, claims), ...tagWebhooks(plane, claims)])
    .flatMap((each) => each.webhooks);
  return webhooks
    .filter((each) => matches(each.namespaceSelector, namespace) && matches(each.objectSelector, pod))
    .map(({ clientConfig }) => clientConfig.service.name);
}

test('no pod matches two webhooks, and one that opts out matches none', async () => {
  const revision = fc.constantFrom('p0.istio-system', 'p1.istio-system', 'default', 'prod');
  const spec = (global) =>
    fc.record({
      global,
      tags: fc.subarray(['default', 'prod']),
      sidecarInjector: fc.record({ enableNamespacesByDefault: fc.boolean() }),
    });
  const namespace = fc.record(
    { 'istio.io/rev': revision, 'istio-injection': fc.constantFrom('enabled', 'disabled') },
    { requiredKeys: [] },
  );
  const pod = fc.record(
    { 'istio.io/rev': revision, 'sidecar.istio.io/inject': fc.constantFrom('true', 'false') },
    { requiredKeys: [] },
  );
  const property = fc.property(
    fc.tuple(spec(fc.constant(false)), spec(fc.boolean())),
    namespace,
    pod,
    (specs, namespaceLabels, podLabels) => {
      expect(injectors(specs, namespaceLabels, podLabels).length).toBeLessThanOrEqual(
        podLabels['sidecar.istio.io/inject'] === 'false' ? 0 : 1,
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("injection by default spares the system's, the mesh's and the operator's namespaces", () => {
  const count = (name: string) =>
    injectors(
      [{ sidecarInjector: { enableNamespacesByDefault: true } }],
      { 'kubernetes.io/metadata.name': name },
      {},
    ).length;
  expect(['shop', 'kube-system', 'istio-system', 'operators'].map(count)).toEqual([1, 0, 0, 0]);
});

test('the networks are the same in whatever order the clusters come', () => {
  const members = [
    { cluster: 'b', network: 'one', addresses: ['10.0.0.2'] },
    { cluster: 'c', network: 'two', addresses: [] },
    { cluster: 'a', network: 'one', addresses: ['10.0.0.2', '10.0.0.1'] },
  ];
  expect(JSON.stringify(meshNetworks(members))).toBe(JSON.stringify(meshNetworks(members.toReversed())));
  expect(meshNetworks(members).networks.one).toMatchObject({
    endpoints: [{ fromRegistry: 'a' }, { fromRegistry: 'b' }],
    gateways: { length: 2 },
  });
});
