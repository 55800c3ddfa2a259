import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { startProxy, writeKubeconfig, type ControlPlane } from '@quintet/control-plane';
import { onTestFinished } from 'vitest';

/** The proxy for one test, with the administrator's kubeconfig for it. */
export async function startRelay(plane: ControlPlane) {
  const proxy = await startProxy(plane);
  onTestFinished(() => proxy.close());
  const kubeconfig = await writeKubeconfig(path.join(plane.dir, randomUUID()), { ...plane, url: proxy.url });
  return Object.assign(proxy, { kubeconfig });
}
