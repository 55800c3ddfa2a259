import { variablesOf } from './meshes.ts';

const byName = (items = []) =>
  Object.fromEntries(
    items.filter(({ name }) => !name.startsWith('kube-api-access')).map((item) => [item.name, item]),
  );
const without = (map = {}, keys: string[]) =>
  Object.fromEntries(Object.entries(map).filter(([key]) => !keys.includes(key)));

/** Variables that hold this mesh's addresses and network, or the owner that a bare test pod lacks. */
const PER_MESH = [
  'CA_ADDR',
  'PROXY_CONFIG',
  'ISTIO_META_NETWORK',
  'ISTIO_META_WORKLOAD_NAME',
  'ISTIO_META_OWNER',
];

function comparableContainer(container) {
  const { env: _, volumeMounts, image, imagePullPolicy: __, ...rest } = container;
  const variables = without(variablesOf(container), PER_MESH);
  if (variables.ISTIO_META_POD_PORTS) {
    variables.ISTIO_META_POD_PORTS = JSON.parse(variables.ISTIO_META_POD_PORTS).map((port) => ({
      protocol: 'TCP',
      ...port,
    }));
  }
  if (variables.ISTIO_KUBE_APP_PROBERS) {
    variables.ISTIO_KUBE_APP_PROBERS = Object.entries(JSON.parse(variables.ISTIO_KUBE_APP_PROBERS)).map(
      ([path, probe]) => [path, (probe.httpGet ?? probe.tcpSocket).port],
    );
  }
  return {
    ...rest,
    image: /proxyv2:/.test(image) ? 'the default' : image,
    // The Istio resource has a size of its own for the init container.
    resources: /^istio-(init|validation)$/.test(rest.name) ? undefined : rest.resources,
    variables,
    volumeMounts: byName(volumeMounts),
  };
}

/** A pod as the API server defaults it, without what differs from one mesh to the next. */
export function comparable({ metadata, spec }) {
  const status = JSON.parse(metadata.annotations['sidecar.istio.io/status']);
  return {
    labels: without(metadata.labels, ['topology.istio.io/network']),
    annotations: without(metadata.annotations, [
      'istio.io/rev',
      'sidecar.istio.io/status',
      'proxy.istio.io/overrides',
      'quintet.dev/proxy-image',
    ]),
    injected: [status.initContainers, status.containers, status.volumes.toSorted()],
    securityContext: spec.securityContext,
    initContainers: spec.initContainers?.map(comparableContainer),
    containers: spec.containers.map(comparableContainer),
    volumes: byName(spec.volumes),
  };
}
