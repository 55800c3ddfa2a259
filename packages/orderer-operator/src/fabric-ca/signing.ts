import { createPrivateKey, createPublicKey, generateKeyPairSync, sign, webcrypto } from 'node:crypto';
import { toBase64 } from '@quintet/shared-k8s';
import { pemOf } from '../pki/identity.ts';

const CURVES: Record<string, { name: string; order: bigint }> = {
  prime256v1: { name: 'P-256', order: 0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551n },
  secp384r1: {
    name: 'P-384',
    order:
      0xffffffffffffffffffffffffffffffffffffffffffffffffc7634d81f4372ddf581a0db248b0a77aecec196accc52973n,
  },
};

function curveOf(key: string): { name: string; order: bigint } {
  const curve = CURVES[createPrivateKey(key).asymmetricKeyDetails?.namedCurve ?? ''];
  if (!curve) throw new Error('only P-256 and P-384 keys can be enrolled');
  return curve;
}

export const newKey = (): string => pemOf(generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey);

function derInteger(value: bigint): number[] {
  const bytes = Buffer.from(
    value.toString(16).padStart(2 * (Math.floor(value.toString(2).length / 8) + 1), '0'),
    'hex',
  );
  return [2, bytes.length, ...bytes];
}

/** ECDSA over SHA-256 in DER, with the low S that Fabric insists on and Node leaves to chance. */
export function signLowS(key: string, data: Uint8Array): Buffer {
  const { order } = curveOf(key);
  const raw = sign('sha256', data, { key, dsaEncoding: 'ieee-p1363' }).toString('hex');
  const [r, s] = [BigInt(`0x${raw.slice(0, raw.length / 2)}`), BigInt(`0x${raw.slice(raw.length / 2)}`)];
  const body = [...derInteger(r), ...derInteger(s > order / 2n ? order - s : s)];
  return Buffer.from([0x30, body.length, ...body]);
}

/** The Authorization header by which the holder of a certificate posts `body` to `path`. */
export function tokenFor({ cert, key }: { cert: string; key: string }, path: string, body: string): string {
  const signed = ['POST', ...[path, body, cert].map((part) => toBase64(part))].join('.');
  return `${toBase64(cert)}.${toBase64(signLowS(key, Buffer.from(signed)))}`;
}

/** A PEM certificate request. It has no names: the CA takes them from beside it. */
export async function certificateRequest(key: string, commonName: string): Promise<string> {
  // Loaded late, because an operator that never enrolls need not hold it in memory.
  await import('reflect-metadata');
  const { Name, Pkcs10CertificateRequestGenerator } = await import('@peculiar/x509');
  const algorithm = { name: 'ECDSA', namedCurve: curveOf(key).name, hash: 'SHA-256' };
  const keys = {
    privateKey: createPrivateKey(key).toCryptoKey(algorithm, false, ['sign']),
    publicKey: createPublicKey(key).toCryptoKey(algorithm, true, ['verify']),
  };
  const request = await Pkcs10CertificateRequestGenerator.create(
    { name: new Name([{ CN: [{ utf8String: commonName }] }]), keys, signingAlgorithm: algorithm },
    webcrypto,
  );
  return request.toString('pem');
}
