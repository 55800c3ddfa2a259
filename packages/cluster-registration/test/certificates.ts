import { generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { Attributes, CertificationRequest, CertificationRequestInfo } from '@peculiar/asn1-csr';
import { AsnConvert } from '@peculiar/asn1-schema';
import * as x509 from '@peculiar/asn1-x509';
import { kinds, toBase64, type CertificateSigningRequest, type Client } from '@quintet/shared-k8s';
import { LABEL } from '../src/api/names.ts';
import { header } from '../src/objects.ts';

export const OCM = 'system:open-cluster-management';
const TYPES = { CN: '2.5.4.3', O: '2.5.4.10', OU: '2.5.4.11' };

/** Each entry is one part of the name, which may hold several values. */
export type Subject = [type: keyof typeof TYPES, ...values: string[]][];

export const agentSubject = (cluster: string, agent = 'agent'): Subject => [
  ['O', `${OCM}:${cluster}`, `${OCM}:managed-clusters`],
  ['CN', `${OCM}:${cluster}:${agent}`],
];

/** A signed request in PEM. openssl would refuse an agent's common name as too long. */
export function requestPEM(subject: Subject): string {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const parts = subject.map(([type, ...values]) =>
    values.map(
      (utf8String) =>
        new x509.AttributeTypeAndValue({ type: TYPES[type], value: new x509.AttributeValue({ utf8String }) }),
    ),
  );
  const info = new CertificationRequestInfo({
    subject: new x509.Name(parts.map((part) => new x509.RelativeDistinguishedName(part))),
    subjectPKInfo: AsnConvert.parse(
      publicKey.export({ type: 'spki', format: 'der' }),
      x509.SubjectPublicKeyInfo,
    ),
    attributes: new Attributes(),
  });
  const request = new CertificationRequest({
    certificationRequestInfo: info,
    signatureAlgorithm: info.subjectPKInfo.algorithm,
    signature: new Uint8Array(sign(null, Buffer.from(AsnConvert.serialize(info)), privateKey)).buffer,
  });
  const der = Buffer.from(AsnConvert.serialize(request)).toString('base64');
  return `-----BEGIN CERTIFICATE REQUEST-----\n${der}\n-----END CERTIFICATE REQUEST-----\n`;
}

/** A request as an agent makes it. */
export function signingRequest(cluster: string, subject: Subject): CertificateSigningRequest {
  const metadata = { name: `${cluster}-${randomUUID()}`, labels: { [LABEL.clusterName]: cluster } };
  return {
    ...header(kinds.CertificateSigningRequest, metadata),
    spec: {
      request: toBase64(requestPEM(subject)),
      signerName: 'kubernetes.io/kube-apiserver-client',
      usages: ['digital signature', 'key encipherment', 'client auth'],
    },
  };
}

export async function requestCertificate(
  client: Client,
  cluster: string,
  subject: Subject,
): Promise<{ name: string }> {
  return (await client.create(kinds.CertificateSigningRequest, signingRequest(cluster, subject))).metadata;
}
