import { certificateBlocks, fromBase64, parseCertificate, type Secret } from '@quintet/shared-k8s';

const REFRESH_SECONDS = 300;

/** The SPIFFE bundle of the certificates under the key `certs` of these Secrets. Throws for a malformed one. */
export function trustBundle(secrets: Secret[]): object {
  const certificates = secrets.flatMap(({ data }) => certificateBlocks(fromBase64(data?.['certs'])));
  const keys = certificates.map((pem) => {
    const { publicKey, raw } = parseCertificate(pem);
    return { ...publicKey.export({ format: 'jwk' }), use: 'x509-svid', x5c: [raw.toString('base64')] };
  });
  const sequence = Math.max(1, ...secrets.map(({ metadata }) => Number(metadata.resourceVersion)));
  return { keys, spiffe_sequence: sequence, spiffe_refresh_hint: REFRESH_SECONDS };
}
