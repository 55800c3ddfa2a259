import { createHash, type X509Certificate } from 'node:crypto';
import { int32, int64, sized } from '../zookeeper/jute.ts';

const MAGIC = Buffer.from('feedfeed', 'hex');
const VERSION = 2;
const TRUSTED_CERTIFICATE = 2;
/** The format seals a store with a hash of its password, here empty, and these words. */
const SEAL = 'Mighty Aphrodite';

const shortText = (text: string): Buffer => sized(text).subarray(2);

/**
 * A JKS file that trusts these certificates. Of a PEM file ZooKeeper keeps only one certificate for each
 * subject, and a renewed authority usually has the subject of the old one.
 */
export function trustStore(certificates: X509Certificate[]): Buffer {
  const entries = certificates.flatMap(({ raw }, index) => [
    int32(TRUSTED_CERTIFICATE),
    shortText(String(index)),
    int64(0n),
    shortText('X.509'),
    sized(raw),
  ]);
  const body = Buffer.concat([MAGIC, int32(VERSION), int32(certificates.length), ...entries]);
  return Buffer.concat([body, createHash('sha1').update(SEAL).update(body).digest()]);
}
