import type { Deployment } from '@quintet/shared-k8s';
import { concrete, type Container, type PodSpec } from '../api/spec.ts';
import { usesHsm } from '../fabric/config.ts';
import { trustedFiles } from '../fabric/environment.ts';
import type { Blueprint, Material } from './blueprint.ts';
import { DATA_MOUNT, initContainer, ordererContainer, proxyContainer } from './containers.ts';
import { withHsm } from './hsm.ts';
import { claimName, fullLabels, metadataOf } from './names.ts';

export const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';

export type Template = NonNullable<Deployment['spec']>['template'];

/** Each mounted Secret: its volume, its name and its folder. */
function secretFiles(
  { name, spec }: Blueprint,
  { ecert, tls, admins }: Material,
): [string, string, string][] {
  const folders = {
    'ecert-signcert': 'msp/signcerts',
    'ecert-keystore': !usesHsm(spec) && 'msp/keystore',
    'ecert-cacerts': 'msp/cacerts',
    'ecert-admincerts': admins.length > 0 && 'msp/admincerts',
    'ecert-intercerts': ecert.intermediates.length > 0 && 'msp/intermediatecerts',
    'tls-cacerts': 'msp/tlscacerts',
    'tls-intercerts': tls.intermediates.length > 0 && 'msp/tlsintermediatecerts',
    'tls-signcert': 'tls/signcerts',
    'tls-keystore': 'tls/keystore',
    'orderer-genesis': !spec.useChannelLess && 'genesis',
  };
  const secretOf = (volume: string): string =>
    volume === 'orderer-genesis' ? `${name}-genesis` : volume.replace('-', `-${name}-`);
  return Object.entries(folders).flatMap(([volume, folder]) =>
    folder ? [[volume, secretOf(volume), `/certs/${folder}`]] : [],
  );
}

/** Clusters label their Nodes' places in one of these ways. */
export const PLACE_PREFIXES = [
  'topology.kubernetes.io',
  'failure-domain.beta.kubernetes.io',
  'ibm-cloud.kubernetes.io',
];

function affinityOf(node: Blueprint): PodSpec['affinity'] {
  const { zone, region, arch = [], pod } = node.spec;
  const oneOf = (key: string, values: (string | undefined)[]) =>
    values[0] ? [{ key, operator: 'In', values: values as string[] }] : [];
  const own = PLACE_PREFIXES.slice(0, concrete(zone) || concrete(region) ? undefined : 1).map((prefix) => [
    ...oneOf('kubernetes.io/arch', arch),
    ...oneOf(`${prefix}/zone`, [concrete(zone)]),
    ...oneOf(`${prefix}/region`, [concrete(region)]),
  ]);
  const given = pod?.affinity?.nodeAffinity;
  // Terms are alternatives, so ours go into each of the user's.
  const nodeSelectorTerms = (
    given?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [{}]
  ).flatMap((term) =>
    own.map((needs) => ({ ...term, matchExpressions: [...(term.matchExpressions ?? []), ...needs] })),
  );
  const labelSelector = { matchLabels: { orderingservice: fullLabels(node)['orderingservice'] ?? '' } };
  const spread = ['kubernetes.io/hostname', 'topology.kubernetes.io/zone'].map((topologyKey) => ({
    weight: 100,
    podAffinityTerm: { labelSelector, topologyKey },
  }));
  return {
    podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: spread },
    ...pod?.affinity,
    ...(own.flat().length > 0 && {
      nodeAffinity: { ...given, requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
    }),
  };
}

function podOf(node: Blueprint, material: Material): PodSpec {
  const { name, spec } = node;
  const { pod = {} } = spec;
  const files = secretFiles(node, material);
  const mounts = files.map(([volume, , mountPath]) => ({ name: volume, mountPath }));
  const configMounts = ['/certs', '/certs/msp'].map((mountPath) => ({ name: 'orderer-config', mountPath }));
  const tlsMounts = mounts.filter((mount) => mount.name.startsWith('tls-'));
  return {
    serviceAccountName: name,
    automountServiceAccountToken: false,
    securityContext: { runAsUser: 1000, runAsGroup: 1000, runAsNonRoot: true, fsGroup: 2000 },
    affinity: affinityOf(node),
    nodeSelector: pod.nodeSelector,
    tolerations: pod.tolerations,
    priorityClassName: pod.priorityClassName,
    imagePullSecrets: [...new Set(spec.imagePullSecrets)].map((secret) => ({ name: secret })),
    initContainers: pod.initContainer === false ? [] : [initContainer(node)],
    containers: [
      ordererContainer(node, [DATA_MOUNT, ...configMounts, ...mounts]),
      ...(pod.proxy === false ? [] : [proxyContainer(node, tlsMounts, trustedFiles(material.tls))]),
    ],
    volumes: [
      { name: DATA_MOUNT.name, persistentVolumeClaim: { claimName: claimName(node) } },
      { name: 'orderer-config', configMap: { name: `${name}-config` } },
      ...files.map(([volume, secretName]) => ({ name: volume, secret: { secretName } })),
    ],
  };
}

export function templateOf(node: Blueprint, material: Material): Template {
  const { spec, hsm, settings } = node;
  const plain = podOf(node, material);
  const pod = hsm ? withHsm(plain, spec, hsm) : plain;
  const forced = settings.globals.securitycontext;
  const finish = ({ securityContext: own, ...container }: Container): Container => ({
    ...container,
    imagePullPolicy: spec.pod?.imagePullPolicy ?? 'Always',
    securityContext: {
      ...own,
      privileged: forced.privileged ?? own?.privileged,
      runAsNonRoot: forced.runasnonroot ?? own?.runAsNonRoot,
      runAsUser: forced.runasuser ?? own?.runAsUser,
      allowPrivilegeEscalation: forced.allowprivilegeescalation ?? own?.allowPrivilegeEscalation,
    },
  });
  return {
    metadata: { labels: { ...spec.pod?.labels, ...fullLabels(node) }, annotations: spec.pod?.annotations },
    spec: { ...pod, initContainers: pod.initContainers?.map(finish), containers: pod.containers.map(finish) },
  };
}

export function deploymentOf(
  node: Blueprint,
  template: Template,
  { annotations, restartedAt }: { annotations?: Record<string, string>; restartedAt?: string } = {},
): Deployment {
  const stamped = restartedAt && {
    annotations: { ...template.metadata?.annotations, [RESTARTED_AT]: restartedAt },
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { ...metadataOf(node), annotations },
    spec: {
      replicas: node.spec.replicas ?? 1,
      selector: { matchLabels: { app: node.name } },
      strategy: { type: 'Recreate' },
      template: { ...template, metadata: { ...template.metadata, ...stamped } },
    },
  };
}
