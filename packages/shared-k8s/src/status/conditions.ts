import { timestamp } from '../api/objects.ts';
import type { Condition, Resource } from '../api/resource.ts';

/** A condition as a reconciler states it. The runtime adds the generation and, unless given, the time of transition. */
export type Finding = Omit<Condition, 'status' | 'observedGeneration'> & {
  status: boolean | 'Unknown';
};

const MAX_MESSAGE = 1000;

/** Cuts a message to the length that conditions and Events carry. */
export function clip(message: string): string {
  return message.length > MAX_MESSAGE
    ? `${message.slice(0, MAX_MESSAGE).toWellFormed()}…`
    : message.toWellFormed();
}

export function conditionOf(resource: Resource | undefined, type: string): Condition | undefined {
  return resource?.status?.conditions?.find((condition) => condition.type === type);
}

/**
 * The conditions after a pass, in the order stated, followed by the stored ones it did not mention.
 * An undefined finding removes its condition.
 */
export function mergeConditions(resource: Resource, findings: Map<string, Finding | undefined>): Condition[] {
  const stated = [...findings.values()].flatMap((finding): Condition[] => {
    if (!finding) return [];
    const status = { true: 'True', false: 'False', Unknown: 'Unknown' }[`${finding.status}` as const];
    const stored = conditionOf(resource, finding.type);
    return [
      {
        ...finding,
        status,
        message: finding.message && clip(finding.message),
        observedGeneration: resource.metadata.generation,
        lastTransitionTime:
          finding.lastTransitionTime ||
          (stored?.status === status && stored.lastTransitionTime) ||
          timestamp(),
      },
    ];
  });
  return [...stated, ...(resource.status?.conditions ?? []).filter(({ type }) => !findings.has(type))];
}
