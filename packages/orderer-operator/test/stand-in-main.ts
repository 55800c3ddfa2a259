// The program of the stand-in image: with the argument `ca` a CA, otherwise an orderer that only answers its probes.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { TLS_CERT, TLS_KEY } from '../src/fabric/environment.ts';
import { newAuthority } from './pki.ts';
import { startStandInCa } from './stand-in-ca.ts';

const pairAt = (cert: string, key: string) => ({
  cert: readFileSync(cert, 'utf8'),
  key: readFileSync(key, 'utf8'),
});

process.on('SIGTERM', () => process.exit());
if (process.argv[2] === 'ca') {
  await startStandInCa([await newAuthority()], pairAt('/config/tls.crt', '/config/tls.key'), {
    host: '0.0.0.0',
    port: 7054,
  });
} else {
  createServer(pairAt(TLS_CERT, TLS_KEY), (_request, response) => response.end('{"status":"OK"}')).listen(
    8443,
  );
}
