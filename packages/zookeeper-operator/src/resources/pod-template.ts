import { fingerprint, type StatefulSet } from '@quintet/shared-k8s';
import type { Container, PodSpec } from '../api/fields.ts';
import { isEphemeral } from '../api/spec.ts';
import { DIGEST_VARIABLE, SERVER_CONTAINER } from '../api/validation.ts';
import { imageOf } from './image.ts';
import { labelsOf, names, type Subject } from './names.ts';
import { scriptCommand } from './scripts.ts';
import { zooCfg } from './zoo-cfg.ts';

export const MEMBER_LABEL = { kind: 'ZookeeperMember' };
const CONFIG_HASH = 'quintet.dev/config-hash';
const DEFAULT_PROBE = { initialDelaySeconds: 10, periodSeconds: 10, timeoutSeconds: 10, failureThreshold: 3 };
/** A server may wait for a quorum, or load a snapshot, for any length of time. */
const PATIENT_START = { periodSeconds: 2, timeoutSeconds: 10, failureThreshold: 2 ** 31 - 1 };

const RESTRICTED: Container['securityContext'] = {
  runAsNonRoot: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};

const given = <T extends object>(value: T | undefined): T | undefined =>
  value && Object.keys(value).length > 0 ? value : undefined;

function spreadOverNodes(name: string): PodSpec['affinity'] {
  const labelSelector = { matchExpressions: [{ key: 'app', operator: 'In', values: [name] }] };
  const podAffinityTerm = { topologyKey: 'kubernetes.io/hostname', labelSelector };
  return {
    podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 20, podAffinityTerm }] },
  };
}

function serverContainer({ metadata, spec }: Subject): Container {
  const { repository, tag } = imageOf(spec);
  const { readinessProbe = DEFAULT_PROBE, livenessProbe = DEFAULT_PROBE } = spec.probes ?? {};
  const secretKeyRef = { name: names.secret(metadata.name), key: 'digest' };
  return {
    name: SERVER_CONTAINER,
    image: `${repository}:${tag}`,
    imagePullPolicy: spec.image?.pullPolicy ?? 'Always',
    command: scriptCommand('start.sh'),
    ports: spec.ports,
    env: [{ name: DIGEST_VARIABLE, valueFrom: { secretKeyRef } }, ...(spec.pod.env ?? [])],
    resources: given(spec.pod.resources),
    securityContext: given(spec.pod.securityContext) ? undefined : RESTRICTED,
    startupProbe: { ...PATIENT_START, exec: { command: scriptCommand('live.sh') } },
    readinessProbe: { ...readinessProbe, exec: { command: scriptCommand('ready.sh') } },
    livenessProbe: {
      ...livenessProbe,
      successThreshold: undefined,
      exec: { command: scriptCommand('live.sh') },
    },
    volumeMounts: [
      ...(spec.volumeMounts ?? []),
      { name: 'data', mountPath: '/data' },
      { name: 'conf', mountPath: '/conf' },
    ],
  };
}

/** It changes with the static config and the super user's digest, but not with size or membership. */
export function podTemplate(subject: Subject, digest: string): NonNullable<StatefulSet['spec']>['template'] {
  const { metadata, spec } = subject;
  const { pod } = spec;
  const emptyDir = isEphemeral(spec)
    ? [{ name: 'data', emptyDir: spec.ephemeral?.emptydirvolumesource ?? {} }]
    : [];
  return {
    metadata: {
      labels: { ...labelsOf(subject), ...pod.labels, app: metadata.name, ...MEMBER_LABEL },
      annotations: { ...pod.annotations, [CONFIG_HASH]: fingerprint([zooCfg(spec), digest]) },
    },
    spec: {
      initContainers: given(spec.initContainers),
      containers: [...(spec.containers ?? []), serverContainer(subject)],
      volumes: [
        ...(spec.volumes ?? []),
        ...emptyDir,
        { name: 'conf', configMap: { name: names.configMap(metadata.name) } },
      ],
      affinity: given(pod.affinity) ?? spreadOverNodes(metadata.name),
      nodeSelector: given(pod.nodeSelector),
      tolerations: given(pod.tolerations),
      topologySpreadConstraints: given(pod.topologySpreadConstraints),
      securityContext: given(pod.securityContext) ?? { runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000 },
      terminationGracePeriodSeconds: pod.terminationGracePeriodSeconds,
      serviceAccountName: pod.serviceAccountName,
      // Any other account carries them itself, and a pod's own list would hide the account's.
      imagePullSecrets: pod.serviceAccountName === 'default' ? given(pod.imagePullSecrets) : undefined,
    },
  };
}
