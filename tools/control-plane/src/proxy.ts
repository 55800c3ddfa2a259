import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createSecureContext } from 'node:tls';
import type { ControlPlane } from './control-plane.ts';

/** One request that has reached the proxy. Until a method is called, it gets no answer. */
export interface Call {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
  reply: ServerResponse;
  /** Sends the request to the API server, even if the caller has hung up, and gives the caller nothing. */
  send(): Promise<IncomingMessage>;
  /** Gives the caller the API server's answer. */
  pass(answer?: IncomingMessage): Promise<void>;
  refuse(code: number, headers?: Record<string, string>): void;
}

export interface Proxy {
  url: string;
  /** Decides on each request. By default it passes. One that throws resets the connection. */
  handle: (call: Call) => unknown;
  /** Breaks every open connection. */
  reset(): void;
  close(): void;
}

/** A loopback proxy in front of a control plane. It has the API server's certificate, and passes credentials on. */
export async function startProxy(plane: ControlPlane): Promise<Proxy> {
  const agent = new Agent({ keepAlive: true, secureContext: createSecureContext({ ca: plane.ca }) });

  async function receive(incoming: IncomingMessage, reply: ServerResponse): Promise<void> {
    const { method = '', url = '', headers } = incoming;
    const body = await buffer(incoming);
    const call: Call = {
      method,
      url,
      headers,
      body,
      reply,
      send: () =>
        new Promise((resolve, reject) =>
          request(plane.url + url, { method, headers, agent }, resolve)
            .on('error', reject)
            .end(body),
        ),
      async pass(given) {
        const answer = given ?? (await call.send());
        reply.writeHead(answer.statusCode ?? 500, answer.headers).flushHeaders();
        await pipeline(answer, reply);
      },
      refuse: (code, extra) => void reply.writeHead(code, extra).end('refused by the proxy'),
    };
    await proxy.handle(call);
  }

  const key = await readFile(path.join(plane.dir, 'tls.key'));
  const server = createServer({ key, cert: plane.ca, keepAliveTimeout: 90_000 }, (incoming, reply) => {
    receive(incoming, reply).catch(() => reply.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const proxy: Proxy = {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    handle: (call) => call.pass(),
    reset: () => server.closeAllConnections(),
    close() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
  return proxy;
}
