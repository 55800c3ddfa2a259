import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

/** A loopback line to a test's own API server, which can fall silent or be cut. */
export async function startLine(target: string) {
  const sockets = new Set<Socket>();
  const server = createServer((near) => {
    if (line.state === 'cut') return void near.destroy();
    const far = connect(Number(new URL(target).port), '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on('data', (chunk) => line.state === 'open' && to.write(chunk));
      from.on('error', () => {}).on('close', () => to.destroy());
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const line = {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    state: 'open',
    set(state: 'open' | 'silent' | 'cut') {
      line.state = state;
      if (state !== 'silent') for (const socket of sockets) socket.destroy();
    },
  };
  onTestFinished(() => {
    line.set('cut');
    server.close();
  });
  return line;
}
