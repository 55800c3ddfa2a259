import { fingerprint, type StatefulSet } from '@quintet/shared-k8s';
import { given, type PodSpec } from '../api/fields.ts';
import { isEphemeral } from '../api/spec.ts';
import { labelsOf, names, type Subject } from './names.ts';
import { securityParts } from './security.ts';
import { getsDefaultUser, serverContainer } from './server-container.ts';
import { zooCfg } from './zoo-cfg.ts';

export const MEMBER_LABEL = { kind: 'ZookeeperMember' };
const CONFIG_HASH = 'quintet.dev/config-hash';
const DEFAULT_USER = { runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000 };

function spreadOverNodes(name: string): PodSpec['affinity'] {
  const labelSelector = { matchExpressions: [{ key: 'app', operator: 'In', values: [name] }] };
  const podAffinityTerm = { topologyKey: 'kubernetes.io/hostname', labelSelector };
  return {
    podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 20, podAffinityTerm }] },
  };
}

/** Of what a server reads only as it starts. Size and membership are no part of it. */
export function configHash(subject: Subject, digest = ''): string {
  return fingerprint([zooCfg(subject), subject.spec.logLevel ?? 'INFO', digest]);
}

export function podTemplate(subject: Subject, digest?: string): NonNullable<StatefulSet['spec']>['template'] {
  const { metadata, spec, stage } = subject;
  const { pod } = spec;
  const emptyDir = isEphemeral(spec)
    ? [{ name: 'data', emptyDir: spec.ephemeral?.emptydirvolumesource ?? {} }]
    : [];
  const hash = configHash(subject, digest);
  const security = securityParts(subject);
  return {
    metadata: {
      generateName: stage.launcher === 'Image' ? metadata.name : undefined,
      labels: { ...labelsOf(subject), ...pod.labels, app: metadata.name, ...MEMBER_LABEL },
      annotations: given({
        ...pod.annotations,
        ...security.annotations,
        ...(hash !== stage.adoptedConfig && { [CONFIG_HASH]: hash }),
      }),
    },
    spec: {
      initContainers: given(spec.initContainers),
      containers: [...(spec.containers ?? []), serverContainer(subject, security)],
      volumes: [
        ...(spec.volumes ?? []),
        ...emptyDir,
        { name: 'conf', configMap: { name: names.configMap(metadata.name) } },
        ...security.volumes,
      ],
      affinity: given(pod.affinity) ?? spreadOverNodes(metadata.name),
      nodeSelector: given(pod.nodeSelector),
      tolerations: given(pod.tolerations),
      topologySpreadConstraints: given(pod.topologySpreadConstraints),
      priorityClassName: pod.priorityClassName || undefined,
      securityContext: getsDefaultUser(subject) ? DEFAULT_USER : given(pod.securityContext),
      terminationGracePeriodSeconds: pod.terminationGracePeriodSeconds,
      serviceAccountName: pod.serviceAccountName,
      // Any other account carries them itself, and a pod's own list would hide the account's.
      imagePullSecrets: pod.serviceAccountName === 'default' ? given(pod.imagePullSecrets) : undefined,
    },
  };
}
