/** How one part of a registration stands: a condition without its type. */
export interface Verdict {
  status: boolean;
  reason: string;
  message: string;
}

export interface Blocked extends Verdict {
  status: false;
}

export const done = (reason: string, message: string): Verdict => ({ status: true, reason, message });
export const blocked = (reason: string, message: string): Blocked => ({ status: false, reason, message });

export const isBlocked = (value: unknown): value is Blocked =>
  typeof value === 'object' && value !== null && 'status' in value && value.status === false;

export const WAITING_FOR_JOIN = blocked('WaitingForJoin', 'run the import command against the cluster');

/** `Ready`: the first thing that stands between the tenant and a working kubeconfig. */
export function readiness(
  cluster: { joined: boolean; available: boolean },
  joining: Verdict,
  access: Verdict,
): Verdict {
  if (!joining.status && (!cluster.joined || joining.reason === 'HubDenied')) return joining;
  if (!cluster.joined) return WAITING_FOR_JOIN;
  if (!access.status) return access;
  return cluster.available
    ? done('Ready', 'the cluster is available and its kubeconfig is current')
    : blocked('ClusterUnavailable', 'the hub does not report the cluster as available');
}
