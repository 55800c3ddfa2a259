import { randomUUID } from 'node:crypto';
import { kinds, type Client } from '@quintet/shared-k8s';
import { execa } from 'execa';
import { LABEL } from '../src/api/names.ts';
import { base64, header } from '../src/objects.ts';

const OCM = 'system:open-cluster-management';

/** In openssl's notation. Go puts both organisations into one part of the name, as the `+` does. */
export const agentSubject = (cluster: string, agent = 'agent'): string =>
  `/O=${OCM}:${cluster}+O=${OCM}:managed-clusters/CN=${OCM}:${cluster}:${agent}`;

/** The spec of a request as an agent makes it. */
export async function requestSpec(subject: string): Promise<{ request: string; signerName: string; usages: string[] }> {
  const { stdout } = await execa`openssl req -new -newkey ed25519 -noenc -keyout - -multivalue-rdn -subj ${subject}`;
  return {
    request: base64(`${stdout.slice(stdout.indexOf('-----BEGIN CERTIFICATE REQUEST'))}\n`),
    signerName: 'kubernetes.io/kube-apiserver-client',
    usages: ['digital signature', 'key encipherment', 'client auth'],
  };
}

export async function requestCertificate(client: Client, cluster: string, subject: string): Promise<{ name: string }> {
  const kind = kinds.CertificateSigningRequest;
  const metadata = { name: `${cluster}-${randomUUID()}`, labels: { [LABEL.clusterName]: cluster } };
  await client.create(kind, { ...header(kind, metadata), spec: await requestSpec(subject) });
  return metadata;
}
