import { X509Certificate } from 'node:crypto';
import { fingerprint, fromBase64, type Secret } from '@quintet/shared-k8s';
import * as z from 'zod';
import { httpsURL } from './api/fields.ts';
import { blocked, type Blocked } from './verdict.ts';

/** What it takes to reach an API server. */
export interface Credentials {
  server: string;
  /** PEM, in base64. */
  ca: string;
  token: string;
}

const TOKEN = /^[A-Za-z0-9._~+/=-]{1,16384}$/;
const MAX_CA_BYTES = 256 * 1024;

function isCertificates(pem: string): boolean {
  const blocks = pem.length > MAX_CA_BYTES ? [] : pem.split('-----BEGIN ').slice(1);
  try {
    return blocks.map((block) => new X509Certificate(`-----BEGIN ${block}`)).length > 0;
  } catch {
    return false;
  }
}

export const hasToken = (secret: Secret | undefined): secret is Secret =>
  Boolean(secret?.data?.['token'] && secret.data['ca.crt']);

/** Checks what a spoke has reported. No message quotes it. */
export function credentialsOf(url: string | undefined, { data }: Secret): Credentials | Blocked {
  const server = httpsURL.safeParse(url).data;
  const [token, ca = ''] = [fromBase64(data?.['token']), data?.['ca.crt']];
  if (!server) {
    const fault = url ? 'a URL that is not plain https' : 'no URL';
    return blocked('NoAPIURL', `the cluster reports ${fault}; set spec.apiURL`);
  }
  if (!TOKEN.test(token))
    return blocked('TokenInvalid', "the cluster's token is not one line of token characters");
  if (!isCertificates(fromBase64(ca)))
    return blocked('TokenInvalid', "the cluster's ca.crt is not PEM certificates");
  return { server, ca, token };
}

const claims = z.object({ 'kubernetes.io': z.object({ serviceaccount: z.object({ uid: z.string() }) }) });

/** A hash that is the same for all tokens of one ServiceAccount, and differs once that has been re-created. */
export function identityOf({ data }: Secret): string {
  const token = fromBase64(data?.['token']);
  try {
    return fingerprint(claims.parse(JSON.parse(fromBase64(token.split('.')[1]))));
  } catch {
    return fingerprint(token);
  }
}
