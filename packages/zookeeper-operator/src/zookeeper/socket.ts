import { connect, isIP, type Socket } from 'node:net';

export interface Endpoint {
  ip: string;
  port: number;
}

/** A connection that is destroyed after `timeoutMs`, whatever it is doing. It never looks up a name. */
export function dial({ ip, port }: Endpoint, timeoutMs: number): Socket {
  if (!isIP(ip)) throw new Error(`${ip} is not an IP address`);
  const socket = connect({ host: ip, port, noDelay: true });
  const deadline = setTimeout(
    () => socket.destroy(new Error(`no answer within ${timeoutMs / 1000} s`)),
    timeoutMs,
  );
  // An error reaches whoever reads next; between reads it must not be an uncaught one.
  return socket.on('error', () => {}).once('close', () => clearTimeout(deadline));
}
