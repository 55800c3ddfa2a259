// Runs as root of the cluster's namespaces, and must never run outside them.
import { chmod, copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Daemon, startControlPlane, waitUntil, writeKubeconfig } from '@quintet/control-plane';
import { Cluster, fromFiles, messageOf } from '@quintet/shared-k8s';
import { execa } from 'execa';
import {
  API_PORT,
  HOST_KUBECONFIG,
  INNER_KUBECONFIG,
  LOGS,
  NODE,
  type Outcome,
  REGISTRY_PORT,
  RELAY_SOCKET,
  SERVICE_RANGE,
  type Settings,
} from '../layout.ts';
import { serveRelay } from '../relay.ts';
import { startComponents, startRuntime } from './components.ts';
import { assignLoadBalancers } from './load-balancers.ts';
import { prepareMachine } from './machine.ts';
import { passTlsThrough } from './passthrough.ts';
import { provisionVolumes } from './volumes.ts';

async function start(settings: Settings): Promise<Daemon[]> {
  await prepareMachine(settings.debian);
  await serveRelay(RELAY_SOCKET);
  const runtime = await startRuntime(settings);

  const plane = await startControlPlane({
    port: API_PORT,
    logs: LOGS,
    altNames: [
      ...[NODE.ip, SERVICE_RANGE.replace('0/16', '1')].map((ip) => `IP:${ip}`),
      ...['', '.default', '.default.svc', '.default.svc.cluster.local'].map(
        (rest) => `DNS:kubernetes${rest}`,
      ),
    ],
    flags: {
      'client-ca-file': 'tls.crt',
      'bind-address': '0.0.0.0',
      'advertise-address': NODE.ip,
      'endpoint-reconciler-type': 'lease',
      'service-cluster-ip-range': SERVICE_RANGE,
      'disable-admission-plugins': '',
      'kubelet-preferred-address-types': 'InternalIP',
    },
  });
  await copyFile(plane.systemKubeconfig, INNER_KUBECONFIG);
  await writeKubeconfig(HOST_KUBECONFIG, { ...plane, url: settings.hostUrl });
  // The starter has none of our ids. Other users cannot reach these files at all.
  await Promise.all([HOST_KUBECONFIG, join(LOGS, 'audit.log')].map((path) => chmod(path, 0o644)));

  const daemons = [...runtime, ...(await startComponents(plane.dir))];
  const cluster = new Cluster(fromFiles(INNER_KUBECONFIG));
  assignLoadBalancers(cluster);
  passTlsThrough(cluster);
  await provisionVolumes(cluster);
  await waitUntil(() => checkReady(cluster), daemons);
  return daemons;
}

async function checkReady({ client }: Cluster): Promise<void> {
  type Node = { spec: { taints?: { key: string }[] } };
  const { spec } = await client.request<Node>({ method: 'GET', path: `/api/v1/nodes/${NODE.name}` });
  if (spec.taints?.length) throw new Error(`the node is still tainted ${spec.taints[0]?.key}`);
  await client.request({ method: 'GET', path: '/api/v1/namespaces/default/serviceaccounts/default' });
  await execa`busybox wget -q -O - http://127.0.0.1:${REGISTRY_PORT}/v2/`;
  await execa`busybox nslookup -type=a kubernetes.default.svc.cluster.local ${NODE.ip}`;
  await execa`iptables --table nat --list KUBE-SERVICES --numeric`;
}

process.on('disconnect', () => process.exit());
const report = (outcome: Outcome): unknown => process.send?.(outcome);

try {
  const daemons = await start(JSON.parse(process.env.QUINTET_SETTINGS ?? '') as Settings);
  for (const { ended } of daemons)
    ended.addEventListener('abort', () => console.error(messageOf(ended.reason)));
  report({});
} catch (error) {
  report({ error: messageOf(error) });
}
