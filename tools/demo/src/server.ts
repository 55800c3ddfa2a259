import { printManifests } from '@quintet/shared-k8s';
import type { Admin } from '@quintet/test-kit';

export interface Server {
  namespace: string;
  name: string;
  image: string;
  command: string[];
  /** Mounted under /files. */
  files?: Record<string, Buffer>;
  /** A Service of the same name leads there from port 80. The pod is Ready once it listens. */
  port: number;
}

/** Runs one pod, and resolves when it is Ready. */
export async function serve(admin: Admin, server: Server): Promise<void> {
  const { namespace, name, image, command, files = {}, port } = server;
  const metadata = { namespace, name, labels: { app: name } };
  const entries = Object.entries(files).map(([file, bytes], index) => ({
    key: `file-${index}`,
    file,
    bytes,
  }));
  const binaryData = Object.fromEntries(entries.map(({ key, bytes }) => [key, bytes.toString('base64')]));
  const items = entries.map(({ key, file }) => ({ key, path: file }));
  const container = {
    name,
    image,
    command,
    imagePullPolicy: 'IfNotPresent',
    readinessProbe: { tcpSocket: { port }, periodSeconds: 1 },
    volumeMounts: [{ name: 'files', mountPath: '/files' }],
  };
  const volumes = [{ name: 'files', configMap: { name, items, defaultMode: 0o755 } }];
  const objects = [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, binaryData },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { selector: metadata.labels, ports: [{ port: 80, targetPort: port }] },
    },
    {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata,
      spec: { serviceAccountName: name, containers: [container], volumes },
    },
  ];
  await admin.kubectl(['create', '-f', '-'], printManifests(objects));
  await admin.kubectl([
    'wait',
    '--for=condition=Ready',
    '--timeout=5m',
    `--namespace=${namespace}`,
    `pod/${name}`,
  ]);
}
