import * as z from 'zod';

const DEFAULTS = { client: 2181, quorum: 2888, 'leader-election': 3888, metrics: 7000, 'admin-server': 8080 };

export type PortName = keyof typeof DEFAULTS;
export const PORT_NAMES = Object.keys(DEFAULTS) as PortName[];

export const port = z.strictObject({
  name: z
    .string()
    .optional()
    .describe('client, quorum, leader-election, metrics, admin-server, secure-client, or any other.'),
  containerPort: z.int().describe('The port number.'),
  protocol: z.string().default('TCP').describe('TCP, UDP or SCTP.'),
  hostPort: z.int().optional().describe('A port to expose on the node.'),
  hostIP: z.string().optional().describe('The node address to bind hostPort to.'),
});

export type Port = z.infer<typeof port>;

const isKnown = (name = ''): name is PortName => Object.hasOwn(DEFAULTS, name);

/** The given ports, then the defaults of those that were left out. */
export function withDefaultPorts(given: Port[] = []): Port[] {
  const missing = PORT_NAMES.filter((name) => !given.some((other) => other.name === name));
  return [...given, ...missing.map((name) => ({ name, containerPort: 0, protocol: 'TCP' }))].map((each) =>
    isKnown(each.name) ? { ...each, containerPort: each.containerPort || DEFAULTS[each.name] } : each,
  );
}

export function portOf({ ports }: { ports: Port[] }, name: PortName): number {
  return ports.find((each) => each.name === name)?.containerPort ?? DEFAULTS[name];
}

export const SECURE_PORT = 'secure-client';

export function securePort({ ports }: { ports: Port[] }): Port {
  const given = ports.find(({ name }) => name === SECURE_PORT);
  return { name: SECURE_PORT, protocol: 'TCP', ...given, containerPort: given?.containerPort || 2281 };
}

/** The ports of a server that speaks TLS. */
export function withSecurePort(spec: { ports: Port[] }): Port[] {
  return [...spec.ports.filter(({ name }) => name !== SECURE_PORT), securePort(spec)];
}

/** Why a pod could not have these ports. */
export function portFaults(ports: Port[]): string[] {
  const names = new Set<string>();
  const users = new Map<string, string>();
  return ports.flatMap(({ name, containerPort, protocol }) => {
    const title = name ?? 'an unnamed port';
    const number = `${containerPort}/${protocol}`;
    const faults = [
      (containerPort < 1 || containerPort > 65_535) && `${title} is ${containerPort}, outside 1 to 65535`,
      isKnown(name) && protocol !== 'TCP' && `${title} must be TCP`,
      name && names.has(name) && `${name} is given twice`,
      users.has(number) && `${users.get(number)} and ${title} collide on port ${containerPort}`,
    ];
    names.add(title);
    users.set(number, title);
    return faults.filter((fault) => typeof fault === 'string' && fault !== '') as string[];
  });
}
