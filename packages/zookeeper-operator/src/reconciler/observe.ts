import { Failure, keyOf, kinds, type KubeObject, type Pod, type StatefulSet } from '@quintet/shared-k8s';
import { SERVER_CONTAINER } from '../api/validation.ts';
import type { ClusterPass } from '../api/zookeeper-cluster.ts';
import type { Ensemble, Leader, Server } from '../ensemble.ts';
import { rosterIn, type Roster } from '../resources/config-map.ts';
import { idOf, names } from '../resources/names.ts';
import { passwordIn } from '../resources/secret.ts';
import { leaderView, serverState, type Mode } from '../zookeeper/four-letter-words.ts';
import type { Endpoint } from '../zookeeper/socket.ts';
import { dataClaims, memberPods, REVISION_LABEL } from './watches.ts';

export interface Observed {
  statefulSet: StatefulSet | undefined;
  recorded: Roster | undefined;
  password: string | undefined;
  pods: Pod[];
  claims: KubeObject[];
  ensemble: Ensemble;
}

interface Answer {
  mode: Mode;
  zxid?: bigint;
  endpoint?: Endpoint;
}

const STARTING = ['ContainerCreating', 'PodInitializing'];

function stuckReason({ status }: Pod): string | undefined {
  const scheduled = status?.conditions?.find(({ type }) => type === 'PodScheduled');
  if (scheduled?.status === 'False') return scheduled.reason;
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])]
    .map(
      ({ state }) =>
        state?.waiting?.reason ?? (state?.terminated?.exitCode ? state.terminated.reason : undefined),
    )
    .find((reason) => reason && !STARTING.includes(reason));
}

function serverOf(pod: Pod, mode: Mode): Server {
  const { metadata, status } = pod;
  const container = status?.containerStatuses?.find(({ name }) => name === SERVER_CONTAINER);
  return {
    id: idOf(metadata.name),
    name: metadata.name,
    revision: metadata.labels?.[REVISION_LABEL],
    ready:
      status?.conditions?.some(({ type, status: value }) => type === 'Ready' && value === 'True') ?? false,
    terminating: metadata.deletionTimestamp !== undefined,
    stuck: stuckReason(pod),
    hasRun: Boolean(container?.started || container?.restartCount || container?.state?.terminated),
    mode,
  };
}

/** While the client port moves, a server listens on one of several. */
async function question(pod: Pod, ports: (number | undefined)[]): Promise<Answer> {
  const ip = pod.status?.podIP;
  if (!ip) return { mode: 'silent' };
  let mode: Mode = 'closed';
  for (const port of new Set([...ports, pod.spec?.containers[0]?.ports?.[0]?.containerPort])) {
    if (!port) continue;
    const state = await serverState({ ip, port });
    if (state.mode === 'silent') mode = 'silent';
    else if (state.mode !== 'closed') return { ...state, endpoint: { ip, port } };
  }
  return { mode };
}

async function survey(pods: Pod[], portsOf: (id: number) => (number | undefined)[]): Promise<Ensemble> {
  const answers = await Promise.all(
    pods.map(async (pod) => {
      const answer = await question(pod, portsOf(idOf(pod.metadata.name)));
      return { ...answer, server: serverOf(pod, answer.mode) };
    }),
  );
  const servers = answers.map(({ server }) => server).sort((a, b) => a.id - b.id);
  const [first, rival] = answers.filter(({ mode }) => mode === 'leader');
  if (!first?.endpoint || rival) return { servers, leader: undefined };
  const { server, endpoint, zxid } = first;
  const leader = await leaderView(endpoint).then(
    (view): Leader => ({ ...view, id: server.id, endpoint, zxid }),
    () => undefined,
  );
  return { servers, leader };
}

/** Reads the children and asks each pod of this resource's own StatefulSet, by its IP, how it stands. */
export async function observe(pass: ClusterPass, wantedClientPort: number | undefined): Promise<Observed> {
  const { children, resource } = pass;
  const { name } = resource.metadata;
  const statefulSet = await children.read(kinds.StatefulSet, name);
  // The pod management policy is immutable, which makes it the record of who launches the servers.
  if (statefulSet && statefulSet.spec?.podManagementPolicy !== 'Parallel') {
    const message = `StatefulSet ${name} is started by its image's own scripts, which is not supported; it is left untouched`;
    throw new Failure('UnsupportedLauncher', message, { terminal: true });
  }
  // Only a running ensemble is worth a request to be sure that a child is absent.
  const find = statefulSet ? 'read' : 'cached';
  const recorded = rosterIn(await children[find](kinds.ConfigMap, names.configMap(name)));
  const password = passwordIn(await children[find](kinds.Secret, names.secret(name)));
  const pods = statefulSet ? pass.cache(memberPods).find('controller', statefulSet.metadata.uid ?? '') : [];
  const portsOf = (id: number): (number | undefined)[] => [
    recorded?.members.find((member) => member.id === id)?.clientPort,
    wantedClientPort,
  ];
  const ensemble =
    pods.length > 0 ? await pass.outside(() => survey(pods, portsOf)) : { servers: [], leader: undefined };
  const claims = pass.cache(dataClaims).find('resource', keyOf(resource.metadata));
  return { statefulSet, recorded, password, pods, claims, ensemble };
}
