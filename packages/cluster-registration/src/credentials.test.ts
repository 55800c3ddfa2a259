import { rootCertificates } from 'node:tls';
import { toBase64 } from '@quintet/shared-k8s';
import { expect, test } from 'vitest';
import { madeUpToken } from '../test/stand-in-hub.ts';
import { credentialsOf, identityOf } from './credentials.ts';

const [pem] = rootCertificates;
const secret = (token = 'a.b-c_d', ca = pem) => ({
  data: { token: toBase64(token), 'ca.crt': toBase64(ca) },
});

test.each(['https://a.example.test', 'https://[::1]:6443', 'https://gateway.example.test/k8s/clusters/c-1'])(
  'accepts %s, with a bundle of certificates saved on Windows',
  (server) => {
    const bundle = `# ours\n${pem}\n${rootCertificates[1]}\n`.replaceAll('\n', '\r\n');
    expect(credentialsOf(server, secret('t', bundle))).toEqual({ server, token: 't', ca: toBase64(bundle) });
  },
);

test.each([
  undefined,
  '',
  'http://a',
  'https://',
  'https://u:p@a',
  'https://a b',
  'https://a\n',
  'https://a:port',
  'https://a?x',
])('refuses the URL %j', (url) => expect(credentialsOf(url, secret())).toMatchObject({ reason: 'NoAPIURL' }));

test.each([
  ['a line break', secret('abc\n')],
  ['a space', secret('a b')],
  ['an endless token', secret('a'.repeat(20_000))],
  ['no PEM', secret('t', 'text')],
  ['a damaged second certificate', secret('t', `${pem}\n${pem.slice(0, 200)}`)],
])('refuses %s', (_what, given) => {
  expect(credentialsOf('https://a', given)).toMatchObject({ reason: 'TokenInvalid' });
});

test('tokens of one ServiceAccount have one identity', () => {
  const of = (token) => identityOf(secret(token));
  expect(of(madeUpToken('a'))).toBe(of(madeUpToken('a')));
  expect(of(madeUpToken('a'))).not.toBe(of(madeUpToken('b')));
  expect(of('opaque')).not.toBe(of('other'));
});
