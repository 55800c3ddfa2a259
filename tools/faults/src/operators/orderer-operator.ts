import {
  fromBase64,
  kinds,
  toBase64,
  type ConfigMap,
  type Deployment,
  type KubeObject,
} from '@quintet/shared-k8s';
import { ibpOrderer } from '../../../../packages/orderer-operator/src/api/ibp-orderer.ts';
import { readBackup } from '../../../../packages/orderer-operator/src/pki/backup.ts';
import { isPair } from '../../../../packages/orderer-operator/src/pki/identity.ts';
import type { Note } from '../../../../packages/orderer-operator/src/reconciler/journal.ts';
import { accessKinds } from '../../../../packages/orderer-operator/src/resources/access.ts';
import { RESTARTED_AT } from '../../../../packages/orderer-operator/src/resources/deployment.ts';
import { exposureKinds } from '../../../../packages/orderer-operator/src/resources/exposure.ts';
import { BASE } from '../../../../packages/orderer-operator/test/base-spec.ts';
import { newAuthority, newPair } from '../../../../packages/orderer-operator/test/pki.ts';
import { startStandInCa } from '../../../../packages/orderer-operator/test/stand-in-ca.ts';
import { playKubelet } from '../../../../packages/orderer-operator/test/stand-in-kubelet.ts';
import { RESUME, type Run } from '../run.ts';
import type { Prepare, Rule, Scenario } from '../subject.ts';
import type { View } from '../view.ts';

const RESTARTS = 'restart-config.yaml';
const [PARENT, NODE] = ['os', 'solo'];

function scenariosWith(secret: object): { create: Scenario } & Record<string, Scenario> {
  async function install(run: Run): Promise<void> {
    await run.create(ibpOrderer, NODE, { spec: { ...BASE, number: 1, secret } });
    await run.ready(ibpOrderer, NODE);
  }

  const sized = (clusterSize: number): object => ({
    clusterSize,
    clustersecret: Array(clusterSize).fill(secret),
  });

  async function installParent(run: Run, size: number): Promise<void> {
    await run.create(ibpOrderer, PARENT, { spec: { ...BASE, manageNodes: true, ...sized(size) } });
    await run.ready(ibpOrderer, PARENT);
  }

  const editing = (name: string, spec: object) => async (run: Run) => {
    await run.patch(ibpOrderer, name, { metadata: RESUME, spec });
    await run.ready(ibpOrderer, name);
  };

  return {
    create: { when: install },
    rekey: { given: install, when: editing(NODE, { action: { reenroll: { tlscertNewKey: true } } }) },
    change: {
      given: (run) => installParent(run, 2),
      when: editing(PARENT, { pod: { labels: { tier: 'gold' } } }),
    },
    scale: { given: (run) => installParent(run, 1), when: editing(PARENT, sized(2)) },
    delete: {
      given: (run) => installParent(run, 1),
      when: (run) => run.delete(ibpOrderer, `${PARENT}node1`).then(() => run.gone(ibpOrderer, PARENT)),
    },
    recreate: {
      given: install,
      async when(run) {
        await run.delete(ibpOrderer, NODE);
        await install(run);
      },
    },
    // An Ingress that is about to be removed is replaced by the user's own.
    successor: {
      given: (run) => install(run).then(() => run.pause(ibpOrderer, NODE)),
      async when(run) {
        await run.usurp(exposureKinds.Ingress, NODE);
        await editing(NODE, { ingress: { type: 'None' } })(run);
      },
    },
  };
}

const textIn = (view: View, name: string, key: string): string =>
  fromBase64(view.get(kinds.Secret, name)?.data?.[key] ?? '');

/** Whatever certificate or key a node has, its other half is in its Secrets, its journal or its backup. */
const isRecoverable: Rule = (view, { object }) => {
  const [, use, node] = /^(ecert|tls)-(.+)-(?:signcert|keystore)$/.exec(object.metadata.name) ?? [];
  if (!use) return true;
  const cert = textIn(view, `${use}-${node}-signcert`, 'cert.pem');
  const key = textIn(view, `${use}-${node}-keystore`, 'key.pem');
  const { issued } = JSON.parse(textIn(view, `${node}-crypto-journal`, use) || '{}') as Note;
  const kept = [
    { cert, key },
    ...(issued ? [issued] : []),
    ...readBackup(textIn(view, `${node}-crypto-backup`, `${use}-backup.json`)),
  ];
  const pairs = kept.filter((each) => each.cert && each.key && isPair(each.cert, each.key));
  return (
    (!cert || pairs.some((pair) => pair.cert === cert)) && (!key || pairs.some((pair) => pair.key === key))
  );
};

const rules: Record<string, Rule> = {
  'key and certificate are always recoverable': isRecoverable,
  'one action makes one key': (view, { object: { metadata } }) =>
    !metadata.name.endsWith('-crypto-backup') ||
    new Set(readBackup(textIn(view, metadata.name, 'tls-backup.json')).map(({ key }) => key)).size <= 2,
  'no claim or backup is deleted': (_view, { type, object }) =>
    type !== 'DELETED' || !/-(pvc|crypto-backup)$/.test(object.metadata.name),
  'one node is down at a time': (view, { type, object }) =>
    !(type === 'DELETED' && object.kind === kinds.Pod.kind) ||
    view.all(kinds.Pod).filter(({ status }) => status?.conditions?.some((each) => each.type === 'Ready'))
      .length >=
      view.all(kinds.Deployment).length - 1,
};

function blur(object: KubeObject, tuned: boolean): KubeObject | undefined {
  const { kind, metadata } = object;
  // A chain restarts the node, and taking the mark of that away would restart it again.
  for (const marked of tuned ? [metadata, (object as Deployment).spec?.template?.metadata] : [])
    delete marked?.annotations?.[RESTARTED_AT];
  // The stand-in names a pod for its template, which has hashes of the certificates.
  if (kind === kinds.Pod.kind)
    return { ...object, metadata: { ...metadata, name: metadata.labels?.['app'] ?? '' } };
  const { binaryData = {} } = object as ConfigMap;
  if (!binaryData[RESTARTS]) return object;
  // Of the restart log only this is not left to chance: which node restarted for what, and how that ended.
  const { Queues, Log } = JSON.parse(binaryData[RESTARTS]) as Record<
    string,
    Record<string, Record<string, string>[]>
  >;
  const entries = Object.values({ ...Queues, ...Log }).flat();
  binaryData[RESTARTS] = entries
    .map((entry) => [entry['CRName'], entry['Reason'], entry['Status']].join(' '))
    .sort()
    .join();
  return tuned ? undefined : object;
}

const prepare: Prepare = async ({ admin }) => {
  const root = await newAuthority();
  const ca = await startStandInCa([root], await newPair({ name: 'ca', hosts: ['127.0.0.1'] }, root));
  playKubelet(admin);
  const block = {
    cahost: '127.0.0.1',
    caport: String(ca.port),
    catls: { cacert: toBase64(root.cert) },
    enrollid: 'orderer',
    enrollsecret: 'ordererpw',
  };
  const { Deployment, Service, ConfigMap, Secret, ServiceAccount, PersistentVolumeClaim, Pod } = kinds;
  return {
    kinds: [
      ibpOrderer,
      Deployment,
      Service,
      ConfigMap,
      Secret,
      ServiceAccount,
      PersistentVolumeClaim,
      Pod,
      exposureKinds.Ingress,
      ...Object.values(accessKinds),
    ],
    scenarios: scenariosWith({ enrollment: { component: block, tls: block } }),
    rules,
    tuned: [
      {
        kind: ibpOrderer,
        name: () => NODE,
        spared: /^(secret|number|action|zone|region|domain|storage|customNames)\b/,
      },
    ],
    env: { IBPOPERATOR_RESTART_WAITTIME: '0' },
    blur,
    close: () => ca.close(),
  };
};

export default prepare;
