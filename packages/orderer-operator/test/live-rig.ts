import { setTimeout as sleep } from 'node:timers/promises';
import { operatorImage } from '@quintet/images';
import { INGRESS_DOMAIN, NODE, startCluster } from '@quintet/local-cluster';
import { kinds, toBase64 } from '@quintet/shared-k8s';
import { Admin, installChart, OPERATOR_NAMESPACE } from '@quintet/test-kit';
import { afterAll, expect, type TestContext } from 'vitest';
import { enroll } from '../src/fabric-ca/client.ts';
import { newKey } from '../src/fabric-ca/signing.ts';
import { fabricCaObjects } from './ca-objects.ts';
import { channelBlock, joinCommand } from './channel.ts';
import { fabricClient } from './fabric-client.ts';
import { caImage, helperImages, ordererImage } from './fabric-images.ts';
import { networkIn } from './network.ts';
import { newAuthority, newPair } from './pki.ts';

const OPERATOR = 'orderer-operator';
const WAIT_MS = 480_000;
export const CHANNEL = 'main';
const SMALL = { requests: { cpu: '1m', memory: '1M', 'ephemeral-storage': 0 } };
/** Small enough for many nodes to share the one machine. */
export const resources = { init: SMALL, orderer: SMALL, proxy: SMALL };
export const QUICK = { resources, pod: { readiness: { initialDelaySeconds: 0, periodSeconds: 2 } } };

const isReady = ({ metadata, status }) =>
  !metadata.deletionTimestamp &&
  status?.conditions?.some(({ type, status: value }) => type === 'Ready' && value === 'True');

/** The one-node cluster with real Fabric images, and the operator installed from its chart. */
export async function liveRig() {
  const images = await Promise.all([
    operatorImage(OPERATOR),
    caImage(),
    ordererImage('2.5.16'),
    ordererImage('3.1.5'),
  ]);
  const cluster = await startCluster({ images: [...images, ...(await helperImages())] });
  const admin = new Admin(cluster.kubeconfig);
  afterAll(async () => {
    await admin.close();
    await cluster.stop();
  });
  const env = [
    { name: 'IBPOPERATOR_RESTART_WAITTIME', value: '1s' },
    { name: 'IBPOPERATOR_RESTART_TIMEOUT', value: '90s' },
  ];
  await installChart(admin, OPERATOR, ['--wait', `--set-json=env=${JSON.stringify(env)}`]);
  const ingressPort = await cluster.forward(NODE.ip, 443);
  const allPods = admin.cluster.watch({ kind: kinds.Pod, labelSelector: 'orderingservice' });

  /** A namespace with a CA of its own. */
  async function network(namespace: string, { onTestFailed }: TestContext) {
    const net = networkIn(admin, await admin.namespace(namespace), WAIT_MS);
    onTestFailed(async () => {
      const logs = [
        ['logs', '--tail=12', '--prefix', '-l', 'orderingservice', '-c', 'orderer'],
        ['logs', '--tail=5', 'deployment/ca'],
      ];
      const views = [
        ['get', 'ibporderers,pods', '-o', 'wide'],
        ['get', 'events', '--field-selector=involvedObject.kind=IBPOrderer'],
        ...logs,
      ].map((args) => net.kubectl(args));
      views.push(admin.kubectl(['-n', OPERATOR_NAMESPACE, 'logs', '--tail=10', `deployment/${OPERATOR}`]));
      console.error((await Promise.all(views.map((view) => view.catch(String)))).join('\n'));
    });
    const cahost = `${namespace}-ca.${INGRESS_DOMAIN}`;
    const root = await newAuthority();
    const tls = await newPair({ name: 'ca', hosts: [cahost, '127.0.0.1'] }, root);
    const items = fabricCaObjects(cahost, tls, [await newAuthority('ica', root), root]);
    await net.kubectl(['apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    await net.kubectl(['rollout', 'status', 'deployment/ca', '--timeout=120s']);
    const port = String(await cluster.forward((await net.get('ca', kinds.Service)).spec.clusterIP, 7054));
    const direct = (id: string) => ({
      field: 'test',
      host: '127.0.0.1',
      port,
      trust: root.cert,
      id,
      password: `${id}pw`,
    });
    const signer = await net.until('the CA', () => enroll(direct('admin'), { key: newKey(), hosts: [] }));
    const client = fabricClient(ingressPort, signer, CHANNEL);

    /** A node's `secret`, enrolled as `id`. */
    function secret(id: string, fields: object = {}) {
      const block = {
        cahost,
        caport: '443',
        catls: { cacert: toBase64(root.cert) },
        enrollid: id,
        enrollsecret: `${id}pw`,
      };
      return {
        enrollment: {
          component: { ...block, caname: 'ca', ...fields },
          tls: { ...block, caname: 'tlsca', ...fields },
        },
      };
    }
    const parent = (size: number, fields?: object) => ({
      clusterSize: size,
      clustersecret: Array.from({ length: size }, (_item, index) => secret(`orderer${index + 1}`, fields)),
    });

    const acknowledged: string[] = [];
    let bftNodes = [];
    async function order(node: string) {
      const profile = await net.profile(node);
      const copies = bftNodes.filter(({ endpoints }) => endpoints.api !== profile.endpoints.api);
      return acknowledged.push(await client.order(profile, copies));
    }
    const orderAt = (node: string) => net.until(`${node} to order a transaction`, () => order(node));

    async function joinAll(nodes: string[], bft = false) {
      const profiles = await Promise.all(nodes.map(net.profile));
      const block = await channelBlock(CHANNEL, profiles, bft);
      if (bft) bftNodes = profiles;
      const join = (node: string, index: number) =>
        net.until(`${node} to join`, () =>
          net.kubectl(joinCommand(node, profiles[index], CHANNEL), toBase64(block)),
        );
      await Promise.all(nodes.map(join));
      for (const node of nodes) await orderAt(node);
      return block;
    }

    /** Submits to each node in turn, and watches their pods, until the result is called. */
    function underLoad(nodes: string[]) {
      const stop = new AbortController();
      const seen = { mostDown: 0, orderedWhileDown: 0 };
      const down = () =>
        nodes.length -
        allPods.list().filter((pod) => pod.metadata.namespace === namespace && isReady(pod)).length;
      allPods.onChange(() => stop.signal.aborted || (seen.mostDown = Math.max(seen.mostDown, down())));
      const loop = (async () => {
        for (let turn = 0; !stop.signal.aborted; turn++) {
          const wasDown = down() > 0;
          if ((await order(nodes[turn % nodes.length]).catch(() => 0)) && wasDown) seen.orderedWhileDown++;
          await sleep(500);
        }
      })();
      return async () => {
        stop.abort();
        await loop;
        return seen;
      };
    }

    async function expectNothingLost(nodes: string[]) {
      for (const node of nodes) {
        await orderAt(node);
        const ledger = await client.ledger(await net.profile(node));
        expect(acknowledged.filter((text) => !ledger.includes(text))).toEqual([]);
      }
    }

    const uids = async () =>
      Object.fromEntries((await net.pods()).map(({ metadata }) => [metadata.labels.app, metadata.uid]));
    return {
      ...net,
      secret,
      parent,
      direct,
      signer,
      client,
      orderAt,
      joinAll,
      underLoad,
      expectNothingLost,
      uids,
    };
  }

  return { cluster, admin, network };
}
