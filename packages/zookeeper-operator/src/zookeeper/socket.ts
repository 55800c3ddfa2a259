import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';

export interface Endpoint {
  ip: string;
  port: number;
  /** The key and certificate that the server was given. The operator expects the one and presents both. */
  identity?: Identity | undefined;
}

interface Identity {
  key: string;
  chain: string;
  /** SHA-256, of the first certificate. */
  fingerprint: string;
}

/** Pinning is stricter than checking the chain, and still lets the operator see a server whose certificate has expired. */
function connectPinned(host: string, port: number, { key, chain, fingerprint }: Identity): Socket {
  const socket = connectTls({ host, port, key, cert: chain, rejectUnauthorized: false }, () => {
    if (socket.getPeerCertificate().fingerprint256 !== fingerprint)
      socket.destroy(new Error('the server presents another certificate than it was given'));
  });
  return socket.setNoDelay();
}

/** A connection that is destroyed after `timeoutMs`, whatever it is doing. It never looks up a name. */
export function dial({ ip, port, identity }: Endpoint, timeoutMs: number): Socket {
  if (!isIP(ip)) throw new Error(`${ip} is not an IP address`);
  const socket = identity ? connectPinned(ip, port, identity) : connect({ host: ip, port, noDelay: true });
  const deadline = setTimeout(
    () => socket.destroy(new Error(`no answer within ${timeoutMs / 1000} s`)),
    timeoutMs,
  );
  // An error reaches whoever reads next; between reads it must not be an uncaught one.
  return socket.on('error', () => {}).once('close', () => clearTimeout(deadline));
}
