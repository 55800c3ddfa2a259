import { fingerprint } from '@quintet/shared-k8s';
import { BLOCKS, USES, type EnrollmentSpec, type MspSpec, type Use } from '../api/crypto-spec.ts';
import { Fault } from '../api/fault.ts';
import type { Spec } from '../api/spec.ts';
import { assemble, certificatesIn, decodeField, privateKeyIn, type Identity } from './identity.ts';

/** How to reach a CA, and as whom. Any part may be empty until it is needed. */
export interface Enrollment {
  /** The path of its block in the spec. */
  field: string;
  host: string;
  port: string;
  caName?: string;
  profile?: string;
  trust: string;
  id: string;
  password: string;
}

/** Where one identity comes from. */
export interface Source {
  /** Whether the spec supplies it, even if `supplied` has not been read. */
  isSupplied: boolean;
  supplied?: Identity;
  enrollment?: Enrollment;
  admins: string[];
}

/** A key of a referenced Secret, decoded; undefined if there is none. */
export type Lookup = (secret: string, key: string) => string | undefined;

/** Drops a byte order mark, as reading the Secret back does. */
const decode = (field: string, value: string | undefined): string | undefined =>
  value ? new TextDecoder().decode(decodeField(field, value)) : undefined;

const certificates = (field: string, values: string[] = []): ReturnType<typeof certificatesIn>[number][] =>
  values.flatMap((value, index) =>
    certificatesIn(`${field}[${index}]`, decode(`${field}[${index}]`, value) ?? ''),
  );

export const suppliesIdentity = (msp: MspSpec | undefined): msp is MspSpec =>
  Boolean(msp?.signcerts || msp?.keystore || msp?.secretRef || msp?.cacerts?.length);

function readSupplied(field: string, msp: MspSpec, lookup: Lookup, keyless: boolean): Identity {
  const referenced = (key: string): string | undefined => msp.secretRef && lookup(msp.secretRef.name, key);
  const required = (name: string, key: string, inline?: string): string => {
    const value = decode(`${field}.${name}`, inline) ?? referenced(key);
    const cause = msp.secretRef
      ? `secretRef: no ${key} in Secret ${msp.secretRef.name}`
      : `${name}: required`;
    if (!value) throw new Fault('InvalidCrypto', `${field}.${cause}`);
    return value;
  };
  const [cert, ...chain] = certificatesIn(
    `${field}.signcerts`,
    required('signcerts', 'tls.crt', msp.signcerts),
  );
  const roots = msp.cacerts?.length
    ? certificates(`${field}.cacerts`, msp.cacerts)
    : certificatesIn(`${field}.cacerts`, required('cacerts', 'ca.crt'));
  return assemble(field, {
    cert,
    key: keyless
      ? undefined
      : privateKeyIn(`${field}.keystore`, required('keystore', 'tls.key', msp.keystore)),
    roots,
    intermediates: [...chain, ...certificates(`${field}.intermediatecerts`, msp.intermediatecerts)].filter(
      ({ fingerprint256 }) => roots.every((root) => root.fingerprint256 !== fingerprint256),
    ),
  });
}

function readEnrollment(field: string, block: EnrollmentSpec, lookup: Lookup): Enrollment {
  const { cacert, cacertRef } = block.catls ?? {};
  const { enrollsecretRef: passwordRef } = block;
  const trust = cacertRef ? lookup(cacertRef.name, cacertRef.key) : decode(`${field}.catls.cacert`, cacert);
  if (trust) certificatesIn(`${field}.catls`, trust);
  // A Secret made from a file usually ends in a line break.
  const referenced = passwordRef && lookup(passwordRef.name, passwordRef.key)?.replace(/\r?\n$/, '');
  return {
    field,
    host: block.cahost ?? '',
    port: block.caport ?? '',
    caName: block.caname,
    profile: block.profile,
    trust: trust ?? '',
    id: block.enrollid ?? '',
    password: (passwordRef ? referenced : block.enrollsecret) ?? '',
  };
}

/** Reads and checks `spec.secret`, or throws code 21. `unread` leaves supplied identities out. */
export function readSources(
  { secret }: Spec,
  lookup: Lookup,
  { hsm, unread }: { hsm: boolean; unread?: (msp: MspSpec) => boolean },
): Record<Use, Source> {
  const read = (use: Use): Source => {
    const block = BLOCKS[use];
    const [msp, enrollment] = [secret?.msp?.[block], secret?.enrollment?.[block]];
    const [mspField, enrollmentField] = [`spec.secret.msp.${block}`, `spec.secret.enrollment.${block}`];
    const isSupplied = suppliesIdentity(msp);
    const admins = msp?.admincerts?.length
      ? certificates(`${mspField}.admincerts`, msp.admincerts)
      : certificates(`${enrollmentField}.admincerts`, enrollment?.admincerts);
    return {
      isSupplied,
      supplied:
        isSupplied && !unread?.(msp)
          ? readSupplied(mspField, msp, lookup, hsm && use === 'ecert')
          : undefined,
      enrollment:
        enrollment?.cahost || enrollment?.enrollid
          ? readEnrollment(enrollmentField, enrollment, lookup)
          : undefined,
      admins: [...new Set(admins.map(String))].sort(),
    };
  };
  return { ecert: read('ecert'), tls: read('tls'), clientauth: read('clientauth') };
}

/** The names of the Secrets that a spec refers to. */
export function referencesOf({ secret }: Spec): string[] {
  const names = USES.flatMap((use) => {
    const enrollment = secret?.enrollment?.[BLOCKS[use]];
    return [secret?.msp?.[BLOCKS[use]]?.secretRef, enrollment?.enrollsecretRef, enrollment?.catls?.cacertRef];
  });
  return [...new Set(names.flatMap((reference) => reference?.name ?? []))];
}

/** Stands for the public part of a supplied identity as the spec gives it, and for what a reference holds. */
export function suppliedDigest(msp: MspSpec, supplied: Identity | undefined): string {
  const referenced = msp.secretRef && { ...supplied, key: undefined };
  return fingerprint([msp.signcerts || '', msp.cacerts ?? [], msp.intermediatecerts ?? [], referenced]);
}
