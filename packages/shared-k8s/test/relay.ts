import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { request } from 'node:https';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import type { ControlPlane } from '@quintet/control-plane';
import { onTestFinished } from 'vitest';

/** Passes requests on to the real API server, except those that `intercept` takes by returning true. */
export async function startRelay(plane: ControlPlane) {
  const server = createServer((incoming, outgoing) => {
    if (relay.intercept(incoming, outgoing)) return;
    const headers = { ...incoming.headers, authorization: `Bearer ${plane.token}`, host: '127.0.0.1' };
    const upstream = request(
      plane.url + incoming.url,
      { method: incoming.method, headers, ca: plane.ca },
      (reply) => {
        outgoing.writeHead(reply.statusCode ?? 500, reply.headers).flushHeaders();
        reply.on('error', () => outgoing.destroy()).pipe(outgoing);
      },
    );
    outgoing.on('close', () => upstream.destroy());
    incoming.pipe(upstream.on('error', () => outgoing.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const relay = {
    kubeconfig: path.join(plane.dir, `relay-${port}`),
    intercept: (_incoming: IncomingMessage, _outgoing: ServerResponse): unknown => false,
    reset: () => server.closeAllConnections(),
  };
  await writeKubeconfig(
    relay.kubeconfig,
    { server: `http://127.0.0.1:${port}`, 'insecure-skip-tls-verify': true },
    {},
  );
  onTestFinished(() => server.close().closeAllConnections());
  return relay;
}

export function writeKubeconfig(file: string, cluster: object, user: object) {
  const config = {
    clusters: [{ name: 'c', cluster }],
    users: [{ name: 'u', user }],
    contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
    'current-context': 'x',
  };
  return writeFile(file, JSON.stringify(config));
}
