import { amountOf } from '@quintet/shared-k8s';
import { given, type Container } from '../api/fields.ts';
import { withSecurePort } from '../api/ports.ts';
import type { Spec } from '../api/spec.ts';
import { SERVER_CONTAINER, VARIABLES } from '../api/validation.ts';
import { imageOf } from './image.ts';
import { names, type Subject } from './names.ts';
import { scriptCommand } from './scripts.ts';
import type { SecurityParts } from './security.ts';

type Env = NonNullable<Container['env']>;

interface Launch {
  start: string[];
  ready: string[];
  live: string[];
  env: Env;
  startupProbe?: Container['startupProbe'];
  lifecycle?: Container['lifecycle'];
}

const DEFAULT_PROBE = { initialDelaySeconds: 10, periodSeconds: 10, timeoutSeconds: 10, failureThreshold: 3 };
/** A server may wait for a quorum, or load a snapshot, for any length of time. */
const PATIENT_START = { periodSeconds: 2, timeoutSeconds: 10, failureThreshold: 2 ** 31 - 1 };
const HEAP_VARIABLE = 'ZK_SERVER_HEAP';
const HEAP_SHARE = 0.7;

const RESTRICTED: Container['securityContext'] = {
  runAsNonRoot: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};

/** As the Go operator has it. Any difference, in order too, would restart every pod that it made. */
const IMAGE_LAUNCH: Launch = {
  start: ['/usr/local/bin/zookeeperStart.sh'],
  ready: ['zookeeperReady.sh'],
  live: ['zookeeperLive.sh'],
  lifecycle: { preStop: { exec: { command: ['zookeeperTeardown.sh'] } } },
  env: [
    {
      name: 'ENVOY_SIDECAR_STATUS',
      valueFrom: { fieldRef: { fieldPath: "metadata.annotations['sidecar.istio.io/status']" } },
    },
  ],
};

/** Left alone, zkServer.sh takes 1000 MB whatever the limit. */
function heap({ pod }: Spec): Env {
  const megabytes = Math.floor((amountOf(pod.resources?.limits?.['memory'] ?? 0) * HEAP_SHARE) / 2 ** 20);
  const isGiven = pod.env?.some(({ name }) => name === HEAP_VARIABLE);
  return megabytes > 0 && !isGiven ? [{ name: HEAP_VARIABLE, value: String(megabytes) }] : [];
}

function operatorLaunch(subject: Subject, security: SecurityParts): Launch {
  const { metadata, spec, stage } = subject;
  const secretKeyRef = { name: names.secret(metadata.name), key: 'digest' };
  return {
    start: scriptCommand('start.sh'),
    ready: scriptCommand('ready.sh'),
    live: scriptCommand('live.sh'),
    startupProbe: PATIENT_START,
    env: [
      { name: VARIABLES.digest, valueFrom: { secretKeyRef } },
      ...security.env,
      ...(stage.recovery ? [{ name: VARIABLES.recovery, value: stage.recovery.token }] : []),
      ...heap(spec),
    ],
  };
}

/** The image's scripts write their files as root, so an ensemble that has ever run them keeps its user. */
export function getsDefaultUser({ spec, stage }: Subject): boolean {
  return stage.launcher === 'Operator' && !stage.migration && !given(spec.pod.securityContext);
}

export function serverContainer(subject: Subject, security: SecurityParts): Container {
  const { spec, stage } = subject;
  const launch = stage.launcher === 'Image' ? IMAGE_LAUNCH : operatorLaunch(subject, security);
  const { repository, tag } = imageOf(spec);
  const {
    readinessProbe = DEFAULT_PROBE,
    livenessProbe = DEFAULT_PROBE,
    startupProbe = launch.startupProbe,
  } = spec.probes ?? {};
  const answers = { successThreshold: undefined, exec: { command: launch.live } };
  return {
    name: SERVER_CONTAINER,
    image: `${repository}:${tag}`,
    imagePullPolicy: spec.image?.pullPolicy ?? 'Always',
    command: launch.start,
    lifecycle: launch.lifecycle,
    ports: stage.tls ? withSecurePort(spec) : spec.ports,
    env: [...launch.env, ...(spec.pod.env ?? [])],
    resources: given(spec.pod.resources),
    securityContext:
      given(spec.pod.containerSecurityContext) ?? (getsDefaultUser(subject) ? RESTRICTED : undefined),
    startupProbe: startupProbe && { ...startupProbe, ...answers },
    readinessProbe: { ...readinessProbe, exec: { command: launch.ready } },
    livenessProbe: { ...livenessProbe, ...answers },
    volumeMounts: [
      ...(spec.volumeMounts ?? []),
      { name: 'data', mountPath: '/data' },
      { name: 'conf', mountPath: '/conf' },
      ...security.mounts,
    ],
  };
}
