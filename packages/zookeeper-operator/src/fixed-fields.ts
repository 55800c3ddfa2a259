import { fingerprint, type StatefulSet } from '@quintet/shared-k8s';
import { portOf, type PortName } from './api/ports.ts';
import { isEphemeral, type ClaimSpec, type Spec } from './api/spec.ts';
import type { Roster } from './resources/config-map.ts';
import { claimSpec } from './resources/stateful-set.ts';

const SCALE: Record<string, number> = { m: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15, E: 1e18 };

/** The server stores `0.5Gi` as `512Mi`, so sizes are compared as numbers. */
function bytes(quantity: unknown): number {
  const [, amount, unit = '', binary] = /^(.+?)(?:([mkKMGTPE])(i)?)?$/.exec(String(quantity)) ?? [];
  return Number(amount) * (binary ? 1024 ** ('KMGTPE'.indexOf(unit) + 1) : (SCALE[unit] ?? 1));
}

function changedClaimFields(wanted: ClaimSpec, live: ClaimSpec): string[] {
  const comparable = ({ resources, ...rest }: ClaimSpec): Record<string, unknown> => ({
    ...rest,
    volumeName: rest.volumeName || undefined,
    'resources.requests.storage': Math.ceil(bytes(resources?.requests?.['storage'])),
    'resources.limits.storage': Math.ceil(bytes(resources?.limits?.['storage'] ?? 0)),
  });
  const [a, b] = [comparable(wanted), comparable(live)];
  return Object.keys({ ...a, ...b }).filter((field) => fingerprint(a[field]) !== fingerprint(b[field]));
}

/**
 * The spec to act on, with each field that cannot change put back to the value in use, and a fault for
 * each such field.
 */
export function holdFixedFields(
  given: Spec,
  live: StatefulSet | undefined,
  roster: Roster | undefined,
): { spec: Spec; held: string[] } {
  const spec = { ...given };
  const held: string[] = [];
  const hold = (field: string, inUse?: string | number): void =>
    void held.push(`spec.${field}: cannot change${inUse === undefined ? '' : ` from ${inUse}`}`);

  const claim = live?.spec?.volumeClaimTemplates?.[0]?.spec;
  if (live && isEphemeral(given) !== !claim) {
    spec.storageType = claim ? 'persistence' : 'ephemeral';
    hold('storageType', spec.storageType);
  } else if (claim) {
    for (const field of changedClaimFields(claimSpec(given), claim)) hold(`persistence.spec.${field}`);
  }

  const [member] = roster?.members ?? [];
  const domain = member?.host.split('.').slice(4).join('.');
  if (live && domain && domain !== given.kubernetesClusterDomain) {
    spec.kubernetesClusterDomain = domain;
    hold('kubernetesClusterDomain', domain);
  }
  const holdPort = (name: PortName, containerPort: number): void => {
    if (portOf(given, name) === containerPort) return;
    spec.ports = spec.ports.map((port) => (port.name === name ? { ...port, containerPort } : port));
    hold(`ports[${name}]`, containerPort);
  };
  if (member && !roster?.founding) {
    holdPort('quorum', member.quorumPort);
    holdPort('leader-election', member.electionPort);
  }
  return { spec, held };
}
