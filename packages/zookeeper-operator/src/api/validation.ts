import { amountOf, InvalidSpec } from '@quintet/shared-k8s';
import { portFaults, withSecurePort } from './ports.ts';
import type { Spec } from './spec.ts';
import type { Launcher } from './stage.ts';

export const SERVER_CONTAINER = 'zookeeper';
/** The environment through which a pod template instructs the start script. */
export const VARIABLES = {
  digest: 'ZK_SUPER_DIGEST',
  securityConfig: 'ZK_SECURITY_CONFIG',
  loginFile: 'ZK_LOGIN_FILE',
  clientAddress: 'ZK_CLIENT_ADDRESS',
  recovery: 'ZK_RECOVERY',
};
export const SIZE_FIELD = 'spec.persistence.spec.resources.requests.storage';
/** Leaves room for `-admin-server` in a Service name. */
const MAX_NAME = 50;

function reserved<T extends object>(
  field: string,
  items: T[] | undefined,
  key: keyof T & string,
  taken: string[],
): string[] {
  return (items ?? []).flatMap((item, index) => {
    const value = item[key];
    if (typeof value !== 'string' || !value) return [`spec.${field}[${index}].${key}: required`];
    return taken.includes(value) ? [`spec.${field}[${index}].${key}: ${value} is reserved`] : [];
  });
}

function nameFaults(name: string): string[] {
  if (name.length > MAX_NAME)
    return [`metadata.name: has ${name.length} characters, and may have ${MAX_NAME} at most`];
  if (/^[a-z]([-a-z\d]*[a-z\d])?$/.test(name)) return [];
  return [
    'metadata.name: must be a valid Service name: lower-case letters, digits and "-", starting with a letter',
  ];
}

function sidecarPortFaults({ containers = [], ports }: Spec): string[] {
  return containers.flatMap((container, index) =>
    (Array.isArray(container.ports) ? container.ports : []).flatMap((port) => {
      const rival = ports.find(
        ({ containerPort, protocol }) =>
          containerPort === port?.containerPort && protocol === (port.protocol ?? 'TCP'),
      );
      const title = rival?.name ?? 'port';
      return rival
        ? [`spec.containers[${index}].ports: ${rival.containerPort} collides with the server's ${title}`]
        : [];
    }),
  );
}

function sizeFaults({ persistence }: Spec): string[] {
  const size = persistence?.spec?.resources?.requests?.['storage'] ?? 1;
  return amountOf(size) > 0 ? [] : [`${SIZE_FIELD}: must be a size such as 20Gi`];
}

/** Throws `InvalidSpec` for what the image's own scripts cannot do. */
export function validateLauncher(spec: Spec, inUse: Launcher): void {
  if (inUse === 'Operator' || spec.launcher === 'Operator') return;
  const needing = (['tls', 'sasl'] as const).filter((field) => spec[field]);
  if (needing.length > 0)
    throw new InvalidSpec(needing.map((field) => `spec.${field}: needs spec.launcher to be Operator`));
}

/** Throws `InvalidSpec` for what the schema of a single field cannot see. */
export function validate(name: string, given: Spec): void {
  const spec = given.tls ? { ...given, ports: withSecurePort(given) } : given;
  const faults = [
    ...nameFaults(name),
    ...portFaults(spec.ports).map((fault) => `spec.ports: ${fault}`),
    ...sidecarPortFaults(spec),
    ...sizeFaults(spec),
    ...reserved('containers', spec.containers, 'name', [SERVER_CONTAINER]),
    ...reserved('initContainers', spec.initContainers, 'name', [SERVER_CONTAINER]),
    ...reserved('volumes', spec.volumes, 'name', ['data', 'conf']),
    ...reserved('volumeMounts', spec.volumeMounts, 'mountPath', ['/data', '/conf']),
    ...reserved('pod.env', spec.pod.env, 'name', Object.values(VARIABLES)),
  ];
  if (faults.length > 0) throw new InvalidSpec(faults);
}
