import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { startProxy, type ControlPlane } from '@quintet/control-plane';
import { onTestFinished } from 'vitest';

/** The proxy for one test, with the administrator's kubeconfig for it. */
export async function startRelay(plane: ControlPlane) {
  const proxy = await startProxy(plane);
  onTestFinished(() => proxy.close());
  const kubeconfig = path.join(plane.dir, randomUUID());
  await writeKubeconfig(
    kubeconfig,
    { server: proxy.url, 'certificate-authority-data': btoa(plane.ca) },
    { token: plane.token },
  );
  return Object.assign(proxy, { kubeconfig });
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
