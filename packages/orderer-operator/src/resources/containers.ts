import { amountOf } from '@quintet/shared-k8s';
import type { Container, Spec } from '../api/spec.ts';
import { KEEPALIVE_VARIABLE, PIN_VARIABLE, usesHsm } from '../fabric/config.ts';
import { TLS_CERT, TLS_KEY } from '../fabric/environment.ts';
import type { Blueprint } from './blueprint.ts';
import { hostOf, PORTS } from './names.ts';

type Mounts = NonNullable<Container['volumeMounts']>;
type Probe = NonNullable<Container['readinessProbe']>;

export const DATA_MOUNT = { name: 'orderer-data', mountPath: '/ordererdata', subPath: 'data' };
const PROXY_PLAIN_PORT = 8080;

const variables = (values: Record<string, string | undefined>): NonNullable<Container['env']> =>
  Object.entries({ LICENSE: 'accept', ...values }).flatMap(([name, value]) =>
    value ? [{ name, value }] : [],
  );

/** The spec's quantities over the defaults. A default gives way rather than contradict one of them. */
export function resourcesOf(
  spec: Spec,
  container: keyof NonNullable<Spec['resources']>,
): Container['resources'] {
  const given = spec.resources?.[container];
  const [request, limit] =
    container === 'init'
      ? [
          { cpu: '200m', memory: '400M' },
          { cpu: '200m', memory: '400M' },
        ]
      : [
          { cpu: '100m', memory: '100Mi' },
          { cpu: '2', memory: '4Gi' },
        ];
  const merge = (defaults: object, own: object = {}): Record<string, string> =>
    Object.fromEntries(Object.entries({ ...defaults, ...own }).map(([name, value]) => [name, String(value)]));
  const requests = merge({ ...request, 'ephemeral-storage': '100M' }, given?.requests);
  const limits = merge({ ...limit, 'ephemeral-storage': '1G' }, given?.limits);
  for (const [name, requested] of Object.entries(requests)) {
    const most = limits[name] ?? requested;
    if (amountOf(requested) <= amountOf(most)) continue;
    if (given?.limits?.[name] === undefined) limits[name] = requested;
    else if (given.requests?.[name] === undefined) requests[name] = most;
  }
  return { requests, limits };
}

export function securityOf(user: number, add: string[]): Container['securityContext'] {
  return {
    runAsUser: user,
    runAsNonRoot: user !== 0,
    ...(user !== 0 && { runAsGroup: user, seccompProfile: { type: 'RuntimeDefault' } }),
    privileged: false,
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: false,
    capabilities: { add, drop: ['ALL'] },
  };
}

export function initContainer({ spec, images }: Blueprint): Container {
  return {
    name: 'init',
    image: images.ordererInit,
    command: ['sh', '-c', 'chmod -R 775 /ordererdata/ && chown -R -H 7051:7051 /ordererdata/'],
    env: variables({}),
    resources: resourcesOf(spec, 'init'),
    securityContext: securityOf(0, ['CHOWN', 'FOWNER']),
    volumeMounts: [DATA_MOUNT],
  };
}

function ordererProbes({ spec, config }: Blueprint): Partial<Container> {
  // The kubelet has no client certificate.
  const check: Probe = config.overrides.get('ORDERER_OPERATIONS_TLS_CLIENTAUTHREQUIRED')
    ? { tcpSocket: { port: 'operations' } }
    : { httpGet: { path: '/healthz', port: 'operations', scheme: 'HTTPS' } };
  const periodSeconds = spec.pod?.readiness?.periodSeconds ?? 10;
  return {
    startupProbe: {
      ...check,
      periodSeconds,
      timeoutSeconds: 5,
      failureThreshold: Math.ceil(300 / periodSeconds),
    },
    livenessProbe: {
      ...check,
      initialDelaySeconds: 10,
      periodSeconds: 10,
      timeoutSeconds: 5,
      failureThreshold: 5,
    },
    readinessProbe: {
      ...check,
      initialDelaySeconds: 26,
      periodSeconds,
      failureThreshold: 30,
      ...spec.pod?.readiness,
    },
  };
}

export function ordererContainer(node: Blueprint, volumeMounts: Mounts): Container {
  const { name, spec, images, config, settings } = node;
  const keepalive = config.overrides.get(KEEPALIVE_VARIABLE) ?? '25s';
  const pin = {
    name: PIN_VARIABLE,
    valueFrom: { secretKeyRef: { name: `${name}-hsm-pin`, key: 'pin', optional: true } },
  };
  const env = [
    ...variables({
      FABRIC_CFG_PATH: '/certs/',
      [KEEPALIVE_VARIABLE]: typeof keepalive === 'string' ? keepalive : undefined,
      PKCS11_PROXY_SOCKET: spec.hsm?.pkcs11endpoint,
    }),
    ...(usesHsm(spec) ? [pin] : []),
    ...(node.hsm?.envs ?? []),
    ...(spec.pod?.env ?? []),
  ];
  return {
    name: 'orderer',
    image: images.orderer,
    envFrom: [{ configMapRef: { name: `${name}-env` } }],
    env: [...new Map(env.map((variable) => [variable.name, variable])).values()],
    ports: [
      { name: 'orderer', containerPort: PORTS['orderer-grpc'] },
      { name: 'operations', containerPort: PORTS.operations },
      { name: 'orderer-admin', containerPort: PORTS['orderer-admin'] },
    ],
    ...(!settings.orderer.disableprobes && ordererProbes(node)),
    resources: resourcesOf(spec, 'orderer'),
    securityContext: securityOf(7051, ['NET_BIND_SERVICE']),
    volumeMounts,
  };
}

export function proxyContainer(node: Blueprint, volumeMounts: Mounts, trusted: string[]): Container {
  const { spec, images, settings } = node;
  // A probe of the TLS port would flood the proxy's log.
  const check = { tcpSocket: { port: PROXY_PLAIN_PORT }, timeoutSeconds: 5 };
  return {
    name: 'proxy',
    image: images.grpcweb,
    env: variables({
      BACKEND_ADDRESS: `127.0.0.1:${PORTS['orderer-grpc']}`,
      BACKEND_TLS: 'true',
      EXTERNAL_ADDRESS: spec.externalAddress || `${hostOf(node, 'orderer')}:443`,
      SERVER_BIND_ADDRESS: '0.0.0.0',
      SERVER_HTTP_DEBUG_PORT: String(PROXY_PLAIN_PORT),
      SERVER_HTTP_TLS_PORT: String(PORTS.grpcweb),
      SERVER_HTTP_MAX_READ_TIMEOUT: '5m',
      SERVER_HTTP_MAX_WRITE_TIMEOUT: '5m',
      SERVER_TLS_CERT_FILE: TLS_CERT,
      SERVER_TLS_KEY_FILE: TLS_KEY,
      SERVER_TLS_CLIENT_CA_FILES: trusted.join(),
      USE_WEBSOCKETS: 'true',
    }),
    ports: [
      { name: 'http', containerPort: PROXY_PLAIN_PORT },
      { name: 'https', containerPort: PORTS.grpcweb },
    ],
    ...(!settings.orderer.disableprobes && {
      livenessProbe: { ...check, initialDelaySeconds: 30, failureThreshold: 6 },
      readinessProbe: { ...check, initialDelaySeconds: 26, periodSeconds: 5, ...spec.pod?.readiness },
    }),
    resources: resourcesOf(spec, 'proxy'),
    securityContext: securityOf(1000, ['NET_BIND_SERVICE']),
    volumeMounts,
  };
}
