import { startDaemon } from '@quintet/control-plane';
import { kinds } from '@quintet/shared-k8s';
import { OPERATOR_NAMESPACE, type OperatorProcess, type Rig } from '@quintet/test-kit';
import { manifest, NAMESPACE, type Original, type Stage } from './scenario.ts';

/** A running operator. */
export interface Program {
  pid: number;
  /** Aborts if it ends, with the end of its log. */
  ended: AbortSignal;
  stop(): Promise<unknown>;
}

/** With a Lease, as its chart runs it, but one that a starved machine does not lose. */
export async function startOurs(rig: Rig, args: string[] = []): Promise<OperatorProcess & Program> {
  const lease = [
    '--leader-elect',
    '--leader-election-lease-duration=5m',
    '--leader-election-renew-deadline=4m',
  ];
  const started = await rig.start({ args: [...lease, ...args] });
  const ended = new AbortController();
  void started.exited.then(() => ended.abort(new Error(`the operator ended:\n${started.log.slice(-2000)}`)));
  return Object.assign(started, { ended: ended.signal });
}

/** A ServiceAccount like ours, so that the API server's priority and fairness treats all sides alike. */
export async function admitRival({ admin, plane }: Rig): Promise<string> {
  await admin.client.create(kinds.ServiceAccount, manifest(kinds.ServiceAccount, 'rival'));
  const binding = {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', name: 'rival', namespace: NAMESPACE }],
  };
  await admin.client.create(kinds.ClusterRoleBinding, manifest(kinds.ClusterRoleBinding, 'rival', binding));
  return plane.kubeconfigFor(await admin.kubectl(['create', 'token', 'rival', '--duration=12h']));
}

/** Returns a function that starts an original, in an environment with none of this machine's proxies or credentials. */
export async function prepareOriginal(
  original: Original,
  program: string,
  stage: Stage,
): Promise<() => Program> {
  const { minor } = await stage.world.client.request<{ minor: string }>({ method: 'GET', path: '/version' });
  const { newestMinor = Infinity } = original;
  if (Number.parseInt(minor) > newestMinor)
    throw new Error(
      `${program} needs Kubernetes 1.${newestMinor} or older: put such a kube-apiserver first on PATH`,
    );
  const { dir } = stage.rig.plane;
  const words = [
    `PATH=${process.env['PATH']}`,
    `HOME=${dir}`,
    `TMPDIR=${dir}`,
    `KUBECONFIG=${stage.rivalKubeconfig}`,
    `POD_NAMESPACE=${OPERATOR_NAMESPACE}`,
    ...(await original.command(program, stage)),
  ];
  return () => startDaemon('env', ['-i', ...words], { cwd: dir, logs: dir });
}
