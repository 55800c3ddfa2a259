import { setTimeout as sleep } from 'node:timers/promises';
import { operatorImage, zookeeperImage } from '@quintet/images';
import { startCluster } from '@quintet/local-cluster';
import { kinds } from '@quintet/shared-k8s';
import { Admin, installChart, OPERATOR_NAMESPACE, until } from '@quintet/test-kit';
import { afterAll, expect, onTestFailed } from 'vitest';
import { leaderView, serverState } from '../src/zookeeper/four-letter-words.ts';
import { voterIds } from '../src/zookeeper/members.ts';
import { Session } from '../src/zookeeper/session.ts';
import { ensembleIn } from './ensembles.ts';

const OPERATOR = 'zookeeper-operator';
const WAIT_MS = 240_000;

/** Makes a member Ready within a second or two of serving, instead of ten or twenty. */
export const QUICK = {
  probes: { readinessProbe: { periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 3 } },
};

/** The one-node cluster, with the operator installed from its chart. */
export async function nodeRig(flags: string[] = []) {
  const zookeeper = await zookeeperImage();
  const cluster = await startCluster({ images: [zookeeper, await operatorImage(OPERATOR)] });
  const admin = new Admin(cluster.kubeconfig);
  afterAll(async () => {
    await admin.close();
    await cluster.stop();
  });
  await installChart(admin, OPERATOR, ['--wait', `--set-json=args=${JSON.stringify(flags)}`]);
  const operatorKubectl = (...args: string[]) => admin.kubectl(['-n', OPERATOR_NAMESPACE, ...args]);

  async function setOperatorReplicas(count: number) {
    await operatorKubectl('scale', `deployment/${OPERATOR}`, `--replicas=${count}`);
    await until(
      'the operator to scale',
      async () => (await admin.client.list(kinds.Pod, { namespace: OPERATOR_NAMESPACE })).length === count,
    );
    await operatorKubectl('rollout', 'status', `deployment/${OPERATOR}`);
  }

  async function ensemble() {
    const namespace = await admin.namespace(undefined, {
      'pod-security.kubernetes.io/enforce': 'restricted',
    });
    const zk = ensembleIn(admin, namespace, 'zk', WAIT_MS);
    const kubectl = (...args: string[]) => admin.kubectl(['-n', namespace, ...args]);
    const pods = () => admin.client.list(kinds.Pod, { namespace });
    const service = async () => {
      const { spec } = await zk.child(kinds.Service, '-client');
      return { ip: spec?.clusterIP ?? '', port: spec?.ports?.[0]?.port ?? 0 };
    };
    const endpointOf = async (ip?: string) => {
      const target = await service();
      return { ip: '127.0.0.1', port: await cluster.forward(ip ?? target.ip, target.port) };
    };

    /** Runs a task on one pod, or on whichever the client Service picks. */
    async function inSession<T>(task: (session: Session) => Promise<T>, podIP?: string) {
      const session = await Session.open(await endpointOf(podIP), 60_000);
      return task(session).finally(() => session.close());
    }

    const acknowledged: string[] = [];
    let written = 0;
    /** Creates a new znode, and remembers it if the ensemble acknowledges that. */
    async function write(session: Session) {
      const path = `/written-${written++}`;
      await session.create(path, path);
      acknowledged.push(path);
    }

    /** Writes through the client Service, reconnecting as a real client does, until the result is called. */
    function startWriting() {
      const stop = new AbortController();
      const burst = async (session: Session) => {
        while (!stop.signal.aborted) await write(session).then(() => sleep(100));
      };
      const writing = (async () => {
        while (!stop.signal.aborted) await inSession(burst).catch(() => sleep(200));
      })();
      return () => {
        stop.abort();
        return writing;
      };
    }

    /** Waits for Ready, then asks the servers themselves: one leader, the pods as voters, every write on each. */
    async function expectWhole(replicas: number) {
      await zk.condition('Ready');
      const running = await pods();
      const endpoints = await Promise.all(running.map(({ status }) => endpointOf(status?.podIP)));
      const modes = (await Promise.all(endpoints.map(serverState))).map(({ mode }) => mode);
      expect(modes.toSorted()).toEqual([...Array.from({ length: replicas - 1 }, () => 'follower'), 'leader']);
      const { members } = await leaderView(endpoints[modes.indexOf('leader')] ?? { ip: '', port: 0 });
      const names = running.map(({ metadata }) => metadata.name);
      expect(voterIds(members).map((id) => `zk-${id - 1}`)).toEqual(names);
      expect((await zk.get())?.status).toMatchObject({
        voters: names,
        leader: names[modes.indexOf('leader')],
        readyReplicas: replicas,
        metaRootCreated: true,
      });

      await until('a write through the Service', () => inSession(write).then(() => true));
      const expected = [...acknowledged];
      const readAll = async (session: Session) => {
        await session.sync('/');
        expect(await session.read('/zookeeper-operator/zk')).toBe(`CLUSTER_SIZE=${replicas}`);
        for (const path of expected) expect(await session.read(path).catch(String)).toBe(path);
      };
      await Promise.all(running.map(({ status }) => inSession(readAll, status?.podIP)));
    }

    /** Prints what a person would look at, if the current test fails. */
    function explainFailure() {
      onTestFailed(async () => {
        const logs = (await pods()).map(({ metadata }) =>
          kubectl('logs', '--tail=25', '--prefix', metadata.name),
        );
        const views = [
          kubectl('get', 'pods,events'),
          operatorKubectl('logs', '--tail=25', `deployment/${OPERATOR}`),
          ...logs,
        ];
        console.error((await Promise.all(views.map((view) => view.catch(String)))).join('\n'));
      });
    }

    const uids = async () => (await pods()).map(({ metadata }) => metadata.uid);
    return { ...zk, kubectl, pods, uids, inSession, acknowledged, startWriting, expectWhole, explainFailure };
  }

  return { cluster, admin, zookeeper, ensemble, setOperatorReplicas };
}
