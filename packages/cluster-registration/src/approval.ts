import { CertificationRequest } from '@peculiar/asn1-csr';
import { AsnConvert } from '@peculiar/asn1-schema';
import { byAge, fromBase64, type CertificateSigningRequest, type KubeObject } from '@quintet/shared-k8s';
import { LABEL } from './api/names.ts';
import { labelOf } from './objects.ts';

const SIGNER = 'kubernetes.io/kube-apiserver-client';
const USAGES = new Set(['client auth', 'digital signature', 'key encipherment']);
const PREFIX = 'system:open-cluster-management:';
const COMMON_NAME = '2.5.4.3';
const ORGANISATION = '2.5.4.10';
/** Exactly one block, so that the signer cannot read another request than the one that was checked. */
const PEM =
  /^-----BEGIN CERTIFICATE REQUEST-----\r?\n([A-Za-z0-9+/=\r\n]+)-----END CERTIFICATE REQUEST-----\s*$/;

function subjectOf({ spec }: CertificateSigningRequest): { type: string; value: string }[] {
  try {
    const der = Buffer.from(PEM.exec(fromBase64(spec.request))?.[1] ?? '', 'base64');
    const { subject } = AsnConvert.parse(der, CertificationRequest).certificationRequestInfo;
    return Array.from(subject).flatMap((part) =>
      Array.from(part, ({ type, value }) => ({
        type,
        value: value.printableString ?? value.utf8String ?? '',
      })),
    );
  } catch {
    return [];
  }
}

/** The common name, if the subject is that of an agent of `cluster` and nothing more. */
function agentOf(request: CertificateSigningRequest, cluster: string): string | undefined {
  const subject = subjectOf(request);
  const values = (wanted: string): string[] =>
    subject.filter(({ type }) => type === wanted).map(({ value }) => value);
  const [name = ''] = values(COMMON_NAME);
  const groups = values(ORGANISATION);
  const own = `${PREFIX}${cluster}`;
  const isAgent =
    subject.length === groups.length + 1 &&
    name.startsWith(`${own}:`) &&
    /^[^:]+$/.test(name.slice(own.length + 1)) &&
    groups.includes(own) &&
    groups.every((group) => group === own || group === `${PREFIX}managed-clusters`);
  return isAgent ? name : undefined;
}

const isApproved = ({ status }: CertificateSigningRequest): boolean =>
  status?.conditions?.some(({ type }) => type === 'Approved') ?? false;

/**
 * The pending requests that make a client certificate for one agent of the cluster, and that this very
 * join `account` made. An account serves the first agent that asks, and no other.
 */
export function approvable(
  requests: CertificateSigningRequest[],
  account: KubeObject,
): CertificateSigningRequest[] {
  const { name, namespace: cluster = '', uid } = account.metadata;
  const made = requests
    .filter(({ spec }) => spec.username === `system:serviceaccount:${cluster}:${name}` && spec.uid === uid)
    .sort(byAge);
  const sound = (request: CertificateSigningRequest): boolean => {
    const { signerName, usages = [] } = request.spec;
    return (
      !request.status?.conditions?.length &&
      labelOf(request, LABEL.clusterName) === cluster &&
      signerName === SIGNER &&
      usages.includes('client auth') &&
      usages.every((usage) => USAGES.has(usage))
    );
  };
  const pending = made
    .filter(sound)
    .map((request) => ({ request, agent: agentOf(request, cluster) }))
    .filter(({ agent }) => agent !== undefined);
  if (pending.length === 0) return [];
  const served = made.filter(isApproved).map((request) => agentOf(request, cluster));
  const agents = served.length > 0 ? served : [pending[0]?.agent];
  return pending
    .filter(({ agent }) => agents.every((other) => other === agent))
    .map(({ request }) => request);
}
