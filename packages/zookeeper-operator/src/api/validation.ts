import { InvalidSpec } from '@quintet/shared-k8s';
import { portFaults } from './ports.ts';
import type { Spec } from './spec.ts';

export const SERVER_CONTAINER = 'zookeeper';
export const DIGEST_VARIABLE = 'ZK_SUPER_DIGEST';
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

/** Throws `InvalidSpec` for what the schema of a single field cannot see. */
export function validate(name: string, spec: Spec): void {
  const faults = [
    ...nameFaults(name),
    ...portFaults(spec.ports).map((fault) => `spec.ports: ${fault}`),
    ...sidecarPortFaults(spec),
    ...reserved('containers', spec.containers, 'name', [SERVER_CONTAINER]),
    ...reserved('initContainers', spec.initContainers, 'name', [SERVER_CONTAINER]),
    ...reserved('volumes', spec.volumes, 'name', ['data', 'conf']),
    ...reserved('volumeMounts', spec.volumeMounts, 'mountPath', ['/data', '/conf']),
    ...reserved('pod.env', spec.pod.env, 'name', [DIGEST_VARIABLE]),
    ...(spec.launcher === 'Image'
      ? ['spec.launcher: Image is not supported; use Operator, which runs on the same images']
      : []),
  ];
  if (faults.length > 0) throw new InvalidSpec(faults);
}
