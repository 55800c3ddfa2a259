import { createHash, randomBytes } from 'node:crypto';

/** Every ZooKeeper server goes by this realm and host name. */
const REALM = 'zk-sasl-md5';
const URI = `zookeeper/${REALM}`;

const md5 = (...parts: (string | Buffer)[]): Buffer =>
  parts.reduce((hash, part) => hash.update(part), createHash('md5')).digest();

/** A client's answer to a DIGEST-MD5 challenge (RFC 2831), for an ASCII user name and password. */
export function digestResponse(challenge: string, user: string, password: string): string {
  const nonce = /\bnonce="([^"\\]+)"/.exec(challenge)?.[1];
  if (!nonce) throw new Error('the server offers no DIGEST-MD5 login');
  const cnonce = randomBytes(16).toString('hex');
  const secret = md5(md5(`${user}:${REALM}:${password}`), `:${nonce}:${cnonce}`).toString('hex');
  const request = md5(`AUTHENTICATE:${URI}`).toString('hex');
  const response = md5(`${secret}:${nonce}:00000001:${cnonce}:auth:${request}`).toString('hex');
  return `username="${user}",realm="${REALM}",nonce="${nonce}",nc=00000001,cnonce="${cnonce}",digest-uri="${URI}",response=${response},qop=auth`;
}
