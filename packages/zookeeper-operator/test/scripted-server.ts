import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { frames, sized } from '../src/zookeeper/jute.ts';

/**
 * A stand-in for a ZooKeeper server, which answers each frame with `answer`, a few bytes at a time.
 * Undefined closes the connection.
 */
export async function scriptedServer(answer: (frame: Buffer) => Buffer | undefined) {
  const server = createServer({ noDelay: true }, (socket) => {
    const serve = async () => {
      for await (const body of frames(socket)) {
        const reply = answer(sized(body));
        if (!reply) return;
        for (let at = 0; at < reply.length; at += 3)
          await setImmediate(socket.write(reply.subarray(at, at + 3)));
      }
    };
    serve().catch(() => socket.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { ip: '127.0.0.1', port: (server.address() as AddressInfo).port };
}
