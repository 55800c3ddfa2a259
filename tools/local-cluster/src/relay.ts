import { once } from 'node:events';
import { chmod } from 'node:fs/promises';
import { createServer as createHttpServer } from 'node:http';
import { type AddressInfo, connect, createServer, isIPv4, type Socket } from 'node:net';

// A unix socket crosses network namespaces. Each connection on it opens with an HTTP CONNECT
// that names the target and gets no reply; the rest is the caller's own bytes.

export interface Forward {
  port: number;
  /** Stops listening and drops the open connections. */
  close(): void;
}

/** Inside: connects each caller of the unix socket to the address that it names. */
export async function serveRelay(path: string): Promise<void> {
  const server = createHttpServer().on('connect', (request, caller: Socket, head) => {
    const [host, port] = (request.url ?? '').split(':');
    const target = connect({ host, port: Number(port), allowHalfOpen: true, noDelay: true });
    target.write(head);
    splice(caller, target);
  });
  await once(server.listen(path), 'listening');
  await chmod(path, 0o666);
}

/** On the host: opens a port of 127.0.0.1 that leads through the relay at `path()` to an address inside. */
export async function openForward(path: () => string, ip: string, port: number): Promise<Forward> {
  if (!isIPv4(ip) || !Number.isInteger(port) || port < 1 || port > 65_535) {
    throw new Error(`Cannot forward to ${ip}:${port}: it is not an IPv4 address and a port.`);
  }
  const open = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (caller) => {
    open.add(caller.on('close', () => open.delete(caller)));
    const relay = connect({ path: path(), allowHalfOpen: true });
    relay.write(`CONNECT ${ip}:${port} HTTP/1.1\r\n\r\n`);
    splice(caller, relay);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      for (const socket of open) socket.destroy();
    },
  };
}

function splice(a: Socket, b: Socket): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.pipe(to);
    from.on('error', () => from.destroy());
    // What is left unread would keep the other side from ever seeing its end.
    from.on('close', () => to.resume().destroySoon());
  }
}
