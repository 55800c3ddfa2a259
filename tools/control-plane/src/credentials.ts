import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { systemUser } from './audit.ts';

export interface Credentials {
  ca: string;
  token: string;
  systemToken: string;
}

/** Writes `tls.crt`, `tls.key`, `sa.key` and `tokens.csv` into `dir`. The certificate is its own authority. */
export async function writeCredentials(dir: string, altNames: string[]): Promise<Credentials> {
  const [token, systemToken] = [randomUUID(), randomUUID()];
  await Promise.all([
    writeFile(join(dir, 'tls.key'), privateKey()),
    writeFile(join(dir, 'sa.key'), privateKey()),
    writeFile(
      join(dir, 'tokens.csv'),
      `${token},admin,admin,system:masters\n${systemToken},${systemUser},system,system:masters\n`,
    ),
  ]);
  await execa({ cwd: dir })`openssl req -x509 -key tls.key -out tls.crt -days 365 -subj /CN=kube-apiserver
    -addext subjectAltName=${['IP:127.0.0.1', 'DNS:localhost', ...altNames].join(',')}`;
  return { ca: await readFile(join(dir, 'tls.crt'), 'utf8'), token, systemToken };
}

function privateKey(): string | Buffer {
  return generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({
    type: 'sec1',
    format: 'pem',
  });
}
