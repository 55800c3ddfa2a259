import { toBase64 } from '@quintet/shared-k8s';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { madeUpToken } from '../test/stand-in-hub.ts';
import { httpsURL } from './api/fields.ts';
import { registeredCluster } from './api/registered-cluster.ts';
import { identityOf } from './credentials.ts';
import { mirroredFields, sanitise } from './mirror.ts';

const SEEDED = { seed: 1, numRuns: 500 };

test('an accepted URL is one line of https with nothing but a host and a path', async () => {
  const unit = fc.constantFrom('a', '.', ':', '6443', '/', '@', '?', '#', ' ', '\n', '\\', '%', "'", '[::1]');
  const property = fc.property(fc.string({ unit, maxLength: 5 }), (rest) => {
    const text = httpsURL.safeParse(`https://${rest}`).data;
    fc.pre(text !== undefined);
    expect(new URL(text)).toMatchObject({ protocol: 'https:', username: '', search: '', hash: '' });
    expect(text).not.toMatch(/[\s\\']/);
  });
  await fc.assert(property, SEEDED);
});

test('whatever a spoke reports, what is mirrored fits the status', async () => {
  const any = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant('x'.repeat(2000)));
  const some = (fields) => fc.oneof(any, fc.record(fields, { requiredKeys: [] }));
  const status = some({
    version: some({ kubernetes: any }),
    capacity: some({ cpu: any }),
    clusterClaims: fc.array(some({ name: fc.constant('id.k8s.io'), value: any })),
    conditions: fc.array(some({ type: any, status: any, message: any })),
  });
  const property = fc.property(status, any, (reported, url) => {
    const spec = { managedClusterClientConfigs: [{ url }] };
    const fields = mirroredFields(sanitise({ metadata: { name: 'a' }, spec, status: reported }));
    expect(registeredCluster.status.safeParse(fields).error).toBeUndefined();
  });
  await fc.assert(property, SEEDED);
});

test('two tokens have one identity exactly where their account is the same', async () => {
  const identity = (token) => identityOf({ data: { token: toBase64(token) } });
  const uid = fc.constantFrom('a', 'b', 'é?>');
  const property = fc.property(uid, uid, fc.string(), (one, other, junk) => {
    expect(identity(madeUpToken(one)) === identity(madeUpToken(other))).toBe(one === other);
    expect(identity(junk)).not.toBe(identity(madeUpToken(one)));
  });
  await fc.assert(property, SEEDED);
});
