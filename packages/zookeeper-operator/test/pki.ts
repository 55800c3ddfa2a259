import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { bundleOf } from '../src/security/certificates.ts';

interface Pair {
  key: string;
  cert: string;
}

/** In the SEC 1 form that cert-manager writes, and that ZooKeeper cannot read. */
export const newKey = () =>
  generateKeyPairSync('ec', { namedCurve: 'P-256' })
    .privateKey.export({ type: 'sec1', format: 'pem' })
    .toString();

function certify(name: string, args: string[], issuer?: Pair, key = newKey()): Pair {
  const cwd = mkdtempSync(`${tmpdir()}/pki-`);
  try {
    writeFileSync(`${cwd}/key`, key);
    if (issuer) writeFileSync(`${cwd}/issuer`, issuer.key + issuer.cert);
    const signer = issuer ? ['-CA', 'issuer', '-CAkey', 'issuer'] : [];
    const command = ['req', '-x509', '-key', 'key', '-subj', `/CN=${name}`, ...signer, ...args];
    return { key, cert: execFileSync('openssl', command, { cwd, encoding: 'utf8', stdio: 'pipe' }) };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

/** Roots all have one subject, as a renewed authority has. */
export const newAuthority = (issuer?: Pair) => certify(issuer ? 'intermediate' : 'root', [], issuer);

/** The entries of a TLS Secret for the members of `zk` in a namespace. `args` are for `openssl req`. */
export function tlsEntries(authority: Pair, namespace = 'ns', args: string[] = [], privateKey?: string) {
  const names = `DNS:*.zk-headless.${namespace}.svc.cluster.local,DNS:zk-client`;
  const extensions = ['-addext', 'basicConstraints=CA:FALSE', '-addext', `subjectAltName=${names}`];
  const { key, cert } = certify('zk', [...extensions, ...args], authority, privateKey);
  return { 'tls.key': key, 'tls.crt': cert, 'ca.crt': authority.cert };
}

export const bundleFrom = (entries: ReturnType<typeof tlsEntries>) =>
  bundleOf(entries['tls.key'], entries['tls.crt'], entries['ca.crt']);
