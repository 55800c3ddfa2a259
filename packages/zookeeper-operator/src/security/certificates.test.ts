import { generateKeyPairSync } from 'node:crypto';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { bundleFrom, newAuthority, newKey, tlsEntries } from '../../test/pki.ts';
import { BadEntry, requireUsable } from './certificates.ts';

const root = newAuthority();
const good = tlsEntries(root);
const HOST = 'zk-0.zk-headless.ns.svc.cluster.local';
const check = (entries, now = new Date()) => requireUsable(bundleFrom(entries), [HOST], now);

test('files as people save them give the same bundle, with a key that ZooKeeper reads', () => {
  const saved = Object.entries(good).map(([name, text]) => [
    name,
    `\uFEFF# ${name}\n${text}\n`.replaceAll('\n', '\r\n'),
  ]);
  expect(bundleFrom(Object.fromEntries(saved))).toEqual(bundleFrom(good));
  expect(bundleFrom(good).key).toMatch(/^-----BEGIN PRIVATE KEY-----\n/);
});

test('a chain counts only if it is whole', () => {
  const intermediate = newAuthority(root);
  const entries = { ...tlsEntries(intermediate), 'ca.crt': root.cert };
  expect(() => check({ ...entries, 'tls.crt': entries['tls.crt'] + intermediate.cert })).not.toThrow();
  expect(() => check(entries)).toThrow('tls.crt is not issued by an authority in ca.crt');
});

const ed25519 = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });

test.each([
  ['tls.key does not match', { 'tls.key': newKey() }],
  ['tls.key is no unencrypted PEM private key', { 'tls.key': good['tls.crt'] }],
  ['tls.key is ed25519', tlsEntries(root, 'ns', [], ed25519)],
  ['ca.crt holds no PEM certificate', { 'ca.crt': '' }],
  ['ca.crt may hold 32 certificates at most', { 'ca.crt': root.cert.repeat(33) }],
  ['tls.crt holds a damaged certificate', { 'tls.crt': good['tls.crt'].replace('\nMII', '\nAII') }],
  ['tls.crt is not issued by an authority', { 'ca.crt': newAuthority().cert }],
  ['both server and client', tlsEntries(root, 'ns', ['-addext', 'extendedKeyUsage=serverAuth'])],
  [`does not name ${HOST}; add *.zk-headless.ns.svc.cluster.local`, tlsEntries(root, 'other')],
])('%s', (fault, changes) => {
  expect(() => check({ ...good, ...changes })).toThrow(fault);
});

test('a certificate is refused outside its dates', () => {
  expect(() => check(good, new Date(0))).toThrow('tls.crt is not valid before');
  expect(() => check(good, new Date('2100-01-01'))).toThrow('tls.crt expired at');
});

test('a damaged entry is refused by name or still usable, and never throws anything else', async () => {
  const damage = fc.tuple(fc.constantFrom(...Object.keys(good)), fc.nat(700), fc.nat(8), fc.string());
  const property = fc.property(damage, ([name, at, length, text]) => {
    const outcome = () => {
      try {
        return check({ ...good, [name]: good[name].slice(0, at) + text + good[name].slice(at + length) });
      } catch (error) {
        return error instanceof BadEntry ? undefined : error;
      }
    };
    expect(outcome()).toBeUndefined();
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});
