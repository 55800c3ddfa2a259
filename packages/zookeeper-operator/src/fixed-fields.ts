import { amountOf, fingerprint, type StatefulSet } from '@quintet/shared-k8s';
import { portOf, type PortName } from './api/ports.ts';
import { isEphemeral, type ClaimSpec, type Spec } from './api/spec.ts';
import type { Launcher } from './api/stage.ts';
import { SIZE_FIELD } from './api/validation.ts';
import type { Roster } from './resources/config-map.ts';
import { claimSpec, claimTemplateIn } from './resources/stateful-set.ts';

/** The server stores `0.5Gi` as `512Mi`, so sizes are compared as numbers. */
export function requestedBytes(claim: ClaimSpec | undefined): number {
  return Math.ceil(amountOf(claim?.resources?.requests?.['storage'] ?? 0));
}

function claimFaults(wanted: ClaimSpec, live: ClaimSpec): string[] {
  const comparable = ({ resources, ...rest }: ClaimSpec): Record<string, unknown> => ({
    ...rest,
    volumeName: rest.volumeName || undefined,
    'resources.limits.storage': Math.ceil(amountOf(resources?.limits?.['storage'] ?? 0)),
  });
  const [a, b] = [comparable(wanted), comparable(live)];
  const faults = Object.keys({ ...a, ...b })
    .filter((field) => fingerprint(a[field]) !== fingerprint(b[field]))
    .map((field) => `spec.persistence.spec.${field}: cannot change`);
  const shrinks = `${SIZE_FIELD}: a volume cannot shrink from ${live.resources?.requests?.['storage']}`;
  return requestedBytes(wanted) < requestedBytes(live) ? [...faults, shrinks] : faults;
}

/**
 * The spec to act on, with each field that cannot change put back to the value in use, and a fault for
 * each such field.
 */
export function holdFixedFields(
  given: Spec,
  live: StatefulSet | undefined,
  roster: Roster | undefined,
  launcher: Launcher,
): { spec: Spec; held: string[] } {
  const spec = { ...given };
  const held: string[] = [];
  const hold = (field: string, inUse: string | number): void =>
    void held.push(`spec.${field}: cannot change from ${inUse}`);

  const claim = claimTemplateIn(live);
  if (live && isEphemeral(given) !== !claim) {
    spec.storageType = claim ? 'persistence' : 'ephemeral';
    hold('storageType', spec.storageType);
  } else if (claim) {
    held.push(...claimFaults(claimSpec(given), claim));
  }
  if (launcher === 'Operator' && given.launcher === 'Image') hold('launcher', launcher);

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
    if (launcher === 'Image' && member.clientPort) holdPort('client', member.clientPort);
  }
  return { spec, held };
}
