import { X509Certificate } from 'node:crypto';
import { fromBase64, type Secret } from '@quintet/shared-k8s';

const PEM = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
const REFRESH_SECONDS = 300;

/** The SPIFFE bundle of the certificates under the key `certs` of these Secrets. Throws for a malformed one. */
export function trustBundle(secrets: Secret[]): object {
  const certificates = secrets.flatMap(({ data }) => fromBase64(data?.['certs']).match(PEM) ?? []);
  const keys = certificates.map((pem) => {
    const { publicKey, raw } = new X509Certificate(pem);
    return { ...publicKey.export({ format: 'jwk' }), use: 'x509-svid', x5c: [raw.toString('base64')] };
  });
  const sequence = Math.max(1, ...secrets.map(({ metadata }) => Number(metadata.resourceVersion)));
  return { keys, spiffe_sequence: sequence, spiffe_refresh_hint: REFRESH_SECONDS };
}
