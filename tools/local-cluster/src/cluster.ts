import { type AuditEntry, followAudit } from '@quintet/control-plane';
import { type Image, pauseImage, pushImage } from '@quintet/images';
import {
  API_PORT,
  HOST_KUBECONFIG,
  LOGS,
  REGISTRY_PORT,
  RELAY_SOCKET,
  type Settings,
  VOLUMES,
} from './layout.ts';
import { bundleInside, nodePrograms } from './programs.ts';
import { type Forward, openForward } from './relay.ts';
import { type Sandbox, startSandbox } from './sandbox.ts';

export interface ClusterOptions {
  /** Images for the cluster's registry, which is the only place that pods can pull from. */
  images?: Image[];
}

/** A running cluster. Its files live in memory: the paths here are read-only, and vanish when it stops. */
export interface LocalCluster {
  /** The path of an administrator's kubeconfig that works on the host. */
  kubeconfig: string;
  /** The path of the API server's audit log. */
  auditLog: string;
  /** The folder with a `<program>.log` for each of the cluster's components. */
  logs: string;
  /** Every request so far, but for those of the cluster's own components. Cheap to poll. */
  audit(): Promise<AuditEntry[]>;
  /** Makes an image available to pods, under its own name or another. */
  push(image: Image, name?: string): Promise<void>;
  /**
   * Returns a port of 127.0.0.1 that reaches a pod, Service or LoadBalancer address, the same for the same target.
   * Where the target refuses, the connection is accepted and then closed.
   */
  forward(ip: string, port: number): Promise<number>;
  /** Runs a program as root of the node, with `kubectl` and `busybox` on its PATH, and returns its output. */
  exec(command: string, args?: string[]): Promise<string>;
  /** The folder of a bound claim, as `exec` sees it. */
  volumePath(namespace: string, claim: string): Promise<string>;
  /** Empties a bound claim's folder, even under a running pod. */
  wipeVolume(namespace: string, claim: string): Promise<void>;
  /** Resolves when nothing of the cluster is left. It also ends with this process, however that ends. */
  stop(): Promise<void>;
}

/** Starts a one-node cluster in private namespaces, and resolves when it can run pods. Several may run at once. */
export async function startCluster({ images = [] }: ClusterOptions = {}): Promise<LocalCluster> {
  const [{ debian, env }, pause, script] = await Promise.all([nodePrograms(), pauseImage(), bundleInside()]);
  const forwards = new Map<string, Promise<Forward>>();
  let sandbox: Sandbox | undefined;
  const relay = (): string => `${sandbox?.root ?? '/dev/null'}${RELAY_SOCKET}`;

  async function forward(ip: string, port: number): Promise<number> {
    const opening = forwards.get(`${ip}:${port}`) ?? openForward(relay, ip, port);
    forwards.set(`${ip}:${port}`, opening);
    return (await opening).port;
  }

  async function push(image: Image, name = image.name): Promise<void> {
    // The registry asks for no login, so the host can reach it only meanwhile.
    const registry = await openForward(relay, '127.0.0.1', REGISTRY_PORT);
    await pushImage({ ...image, name }, `http://127.0.0.1:${registry.port}`).finally(() => registry.close());
  }

  async function stop(): Promise<void> {
    await Promise.allSettled([...forwards.values()].map(async (opening) => (await opening).close()));
    await sandbox?.stop();
  }

  try {
    const hostUrl = `https://127.0.0.1:${await forward('127.0.0.1', API_PORT)}`;
    const settings: Settings = { debian, hostUrl, pauseImage: pause.name };
    console.error('Starting the cluster');
    const init = `${debian}/usr/bin/catatonit`;
    sandbox = await startSandbox({
      script,
      init,
      env: { ...env, QUINTET_SETTINGS: JSON.stringify(settings) },
    });
    for (const image of [pause, ...images]) await push(image);
    return { ...accessTo(sandbox), forward, push, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function accessTo(sandbox: Sandbox): Omit<LocalCluster, 'forward' | 'push' | 'stop'> {
  const auditLog = `${sandbox.root}${LOGS}/audit.log`;

  async function volumePath(namespace: string, claim: string): Promise<string> {
    const query = ['get', 'pvc', claim, `--namespace=${namespace}`, '--output=jsonpath={.spec.volumeName}'];
    const volume = await sandbox.exec('kubectl', query);
    if (!volume) throw new Error(`The claim ${namespace}/${claim} has no volume yet.`);
    return `${VOLUMES}/${volume}`;
  }

  return {
    kubeconfig: sandbox.root + HOST_KUBECONFIG,
    logs: sandbox.root + LOGS,
    auditLog,
    audit: followAudit(auditLog),
    exec: (command, args) => sandbox.exec(command, args),
    volumePath,
    async wipeVolume(namespace, claim) {
      await sandbox.exec('find', [await volumePath(namespace, claim), '-mindepth', '1', '-delete']);
    },
  };
}
