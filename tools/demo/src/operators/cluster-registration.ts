import { fromFiles, kinds } from '@quintet/shared-k8s';
import { OPERATOR_NAMESPACE, until, type Admin } from '@quintet/test-kit';
import * as kit from '../../../../packages/cluster-registration/test/kit.ts';
import type { Part, Stage } from '../part.ts';

const { ACCOUNT, ADD_ON_NAMESPACE } = kit;
const REAL = Boolean(process.env['NEIGHBOUR_BIN']);

/** The demo's own cluster is the hub, and the tenant's cluster is a second API server. */
let spoke: kit.Site;
let hub: { server: string; ca: string };

const shop = ({ admin }: Stage): kit.Registration => new kit.Registration(admin, 'default', 'shop');

async function holderOf(stage: Stage, kubeconfig: string): Promise<Admin> {
  const user = await kit.userOf(spoke.plane, kubeconfig);
  stage.defer(() => user.close());
  return user;
}

/** Does by hand what the agents would: asks for a certificate, grants the rights and reports a token. */
async function standIn(
  stage: Stage,
  cluster: string,
  bootstrap: string,
  play: kit.StandInHub,
): Promise<void> {
  const { client } = await holderOf(stage, bootstrap);
  const request = await kit.requestCertificate(client, cluster, kit.agentSubject(cluster));
  await stage.admin.waitFor(kinds.CertificateSigningRequest, request, ({ status }) => status?.conditions);
  await spoke.admin.kubectl(['create', 'serviceaccount', ACCOUNT, '-n', ADD_ON_NAMESPACE]);
  const token = await spoke.admin.kubectl([
    'create',
    'token',
    ACCOUNT,
    '-n',
    ADD_ON_NAMESPACE,
    '--duration=24h',
  ]);
  play.offline.add(cluster);
  await play.join(cluster, spoke.plane.url);
  await play.issueToken(cluster, { token });
  const { spec } = await stage.admin.waitFor(kit.works, { namespace: cluster, name: ACCOUNT });
  const list = { apiVersion: 'v1', kind: 'List', items: spec?.workload.manifests };
  await spoke.admin.kubectl(['apply', '-f', '-'], JSON.stringify(list));
  await play.resume(cluster);
}

export default {
  neighbours: REAL
    ? "Open Cluster Management's real hub controller and agents, and a second API server as the spoke"
    : 'a stand-in for Open Cluster Management (set NEIGHBOUR_BIN for the real one), and a second API server as the spoke',
  kinds: [kit.hubConfig, kit.registeredCluster],

  async prepare(stage) {
    const { admin, cluster } = stage;
    spoke = await kit.startSpoke();
    stage.defer(() => spoke.stop());
    const { server = '', caData: ca = '' } = fromFiles(cluster.kubeconfig)().getCurrentCluster() ?? {};
    hub = { server, ca };
    await Promise.all([
      kit.installCRDs(admin, [...kit.CORE_CRDS, ...kit.ADD_ON_CRDS]),
      ...['storefront', 'checkout'].map((name) => spoke.admin.namespace(name)),
    ]);
  },

  async drive(stage) {
    const { admin, cluster: local } = stage;
    const inside = { ...hub, server: 'https://kubernetes.default.svc', token: await kit.hubToken(admin) };
    await kit.configureHub(admin, 'hub', kit.kubeconfig('hub', inside), { hubAPIServer: hub.server });
    const play = REAL ? undefined : new kit.StandInHub(local.kubeconfig, spoke.plane.ca);
    if (play) stage.defer(() => play.close());
    else
      await spoke.runController('registration', 'controller', {
        kubeconfig: local.kubeconfig,
        namespace: OPERATOR_NAMESPACE,
      });

    const published = (): Promise<string | undefined> =>
      shop(stage)
        .secret('import')
        .then((keys) => keys['bootstrap-kubeconfig']);
    const bootstrap = await until('the join command', published, 300_000);
    const cluster = await shop(stage).cluster();
    if (play) await standIn(stage, cluster, bootstrap, play);
    else await kit.startAgents(spoke, local.kubeconfig, { cluster, bootstrap });
  },

  async prove(stage) {
    const tenant = await holderOf(stage, await shop(stage).kubeconfig());
    const create = (namespace: string): Promise<string> =>
      tenant.kubectl(['create', 'configmap', 'hello', '-n', namespace]);
    const created = await create('storefront');
    const refusal = await create('kube-system').catch((error: { stderr: string }) => error.stderr);
    if (!refusal.includes('forbidden'))
      throw new Error(`the kubeconfig should not reach kube-system: ${refusal}`);
    return [
      `the spoke joined as ${await shop(stage).cluster()}, with no manual approval`,
      `kubectl with Secret shop-cluster-secret, in the spoke's namespace storefront: ${created}`,
      'the same in kube-system, which spec.access leaves out: forbidden',
    ];
  },
} satisfies Part;
