import { createPrivateKey } from 'node:crypto';
import { fromBase64, messageOf, toBase64 } from '@quintet/shared-k8s';
import * as z from 'zod';
import { Fault } from '../api/fault.ts';
import { withHttps } from '../https-call.ts';
import { assemble, certificatesIn, isIssuedBy, subjectOf, type Identity } from '../pki/identity.ts';
import type { Enrollment } from '../pki/sources.ts';
import { certificateRequest, tokenFor } from './signing.ts';

const TIMEOUT_MS = 15_000;

const success = z.object({
  result: z.object({ Cert: z.string(), ServerInfo: z.object({ CAChain: z.string() }) }),
});
const failure = z.object({
  errors: z.tuple([z.object({ code: z.number(), message: z.string() })], z.unknown()),
});

export interface Request {
  /** The key to certify. */
  key: string;
  hosts: string[];
  /** Re-enrolls as this identity. Without it, the password is used. */
  holder?: { cert: string; key: string };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Throws code 21 unless the block has all that this kind of request needs. */
export function checkEnrollment(
  { field, host, port, trust, id, password }: Enrollment,
  byPassword: boolean,
): void {
  const needed = {
    cahost: host,
    caport: port,
    'catls.cacert': trust,
    ...(byPassword && { enrollid: id, enrollsecret: password }),
  };
  const [missing] = Object.entries(needed).find(([, value]) => !value) ?? [];
  if (missing)
    throw new Fault('InvalidCrypto', `${field}.${missing}: required, or the Secret and key it refers to`);
  if (!/^[\w.:-]+$/.test(host)) throw new Fault('InvalidCrypto', `${field}.cahost: not a host name`);
  if (!/^\d{1,5}$/.test(port)) throw new Fault('InvalidCrypto', `${field}.caport: not a port`);
}

/** Gets a certificate. Throws `EnrollmentRefused` if the CA says no, and a retried `EnrollmentFailed` if it says nothing. */
export async function enroll(enrollment: Enrollment, { key, hosts, holder }: Request): Promise<Identity> {
  const { field, host, port, trust, id, password, caName, profile } = enrollment;
  const ca = `${field}: the CA at ${host}:${port}`;
  const path = holder ? '/api/v1/reenroll' : '/api/v1/enroll';
  const body = JSON.stringify({
    certificate_request: await certificateRequest(key, (holder && subjectOf(holder.cert, 'CN')[0]) ?? id),
    hosts,
    CAName: caName,
    profile,
  });
  const authorization = holder ? tokenFor(holder, path, body) : `Basic ${toBase64(`${id}:${password}`)}`;
  const { status, text } = await withHttps(
    { host, port, timeoutMs: TIMEOUT_MS },
    // As in Fabric's own client, the trusted certificate need not be a root.
    { ca: trust, allowPartialTrustChain: true },
    (call) => call({ path, body, headers: { authorization, 'content-type': 'application/json' } }),
  ).catch((error: unknown) => {
    throw new Fault('EnrollmentFailed', `${ca} cannot be reached: ${messageOf(error)}`, { retry: true });
  });

  const reply = parseJson(text);
  const result = success.safeParse(reply).data?.result;
  if (!result) {
    const error = failure.safeParse(reply).data?.errors[0];
    const answer = `HTTP ${status}${error ? `, code ${error.code}: ${error.message}` : ''}`;
    // A 404 or 403 that is not the CA's own comes from a proxy in front of a CA that is not up yet.
    if (status === 401 || (error && status < 500))
      throw new Fault('EnrollmentRefused', `${ca} refused (${answer})`);
    throw new Fault('EnrollmentFailed', `${ca} failed (${answer})`, { retry: true });
  }
  const chain = certificatesIn(ca, fromBase64(result.ServerInfo.CAChain));
  return assemble(ca, {
    cert: certificatesIn(ca, fromBase64(result.Cert))[0],
    key: createPrivateKey(key),
    roots: chain.filter((cert) => isIssuedBy(cert, cert)),
    intermediates: chain.filter((cert) => !isIssuedBy(cert, cert)),
  });
}
