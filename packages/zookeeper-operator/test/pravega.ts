// The Go operator and its image, from NEIGHBOUR_BIN/pravega: `zookeeper-operator`, `zu.jar` and the scripts in `bin`.
import { debianPackages } from '@quintet/debian';
import { buildLayer, zookeeperImage, type Image } from '@quintet/images';
import { neighbourBin, referenceData, type Admin } from '@quintet/test-kit';

const NAMESPACE = 'pravega';
const OPERATOR_IMAGE = 'pravega/zookeeper-operator:0.2.15';

export async function pravegaImages(): Promise<Image[]> {
  const stock = await zookeeperImage();
  const tools = await buildLayer({ copy: { '/': await debianPackages(['socat', 'bind9-dnsutils']) } });
  const scripts = await buildLayer({
    copy: {
      '/usr/local/bin': neighbourBin('pravega/bin'),
      '/opt/libs/zu.jar': neighbourBin('pravega/zu.jar'),
    },
  });
  const program = await buildLayer({
    copy: { '/zookeeper-operator': neighbourBin('pravega/zookeeper-operator') },
  });
  return [
    { ...stock, name: 'pravega/zookeeper:0.2.15', layers: [tools, ...stock.layers, scripts] },
    { name: OPERATOR_IMAGE, config: { Entrypoint: ['/zookeeper-operator'] }, layers: [program] },
  ];
}

/** Runs the Go operator in the cluster, with its own CRD. Resolves to what stops it. */
export async function startPravega(admin: Admin) {
  const kubectl = (...args: string[]) => admin.kubectl(['-n', NAMESPACE, ...args]);
  await admin.namespace(NAMESPACE);
  await kubectl('create', '-f', referenceData('zookeeper/upstream/crds'));
  await kubectl(
    'create',
    'clusterrolebinding',
    NAMESPACE,
    '--clusterrole=cluster-admin',
    `--serviceaccount=${NAMESPACE}:own`,
  );
  await kubectl('create', 'serviceaccount', 'own');
  await kubectl(
    'run',
    'operator',
    `--image=${OPERATOR_IMAGE}`,
    '--env=POD_NAME=operator',
    '--env=WATCH_NAMESPACE=',
    '--overrides={"spec": {"serviceAccountName": "own"}}',
  );
  await kubectl('wait', '--for=condition=Ready', 'pod/operator', '--timeout=120s');
  return () => kubectl('delete', 'pod', 'operator');
}
