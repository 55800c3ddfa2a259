import type { KubeObject } from '@quintet/shared-k8s';

type Workload = KubeObject & { spec?: { replicas?: number }; status?: Record<string, number | undefined> };

/** Whether a Deployment or DaemonSet runs its current template only, with the pods that it needs ready. */
export function isRolledOut(workload: KubeObject | undefined): boolean {
  if (!workload) return false;
  const { kind, metadata, spec, status = {} } = workload as Workload;
  const count = (field: string): number => status[field] ?? 0;
  if (count('observedGeneration') !== metadata.generation || metadata.deletionTimestamp) return false;
  if (kind === 'DaemonSet') {
    return Math.min(count('updatedNumberScheduled'), count('numberReady')) >= count('desiredNumberScheduled');
  }
  // One ready pod is enough, so that each step of an autoscaler does not show as an outage.
  return (
    count('updatedReplicas') === count('replicas') &&
    count('readyReplicas') >= Math.min(spec?.replicas ?? 1, 1)
  );
}

/** Whether a Deployment is rolled out with all of its pods ready, so that it can carry the load alone. */
export function isAtFullStrength(deployment: KubeObject | undefined): boolean {
  const { spec, status } = (deployment ?? {}) as Partial<Workload>;
  return isRolledOut(deployment) && (status?.['readyReplicas'] ?? 0) >= (spec?.replicas ?? 1);
}
