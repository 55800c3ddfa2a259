import { conditionOf } from '@quintet/shared-k8s';
import type { Artifact, FluxSource } from './kinds.ts';

/** The artifact of a usable source. A failing source keeps its last one in status, which does not count. */
export function usableArtifact(source: FluxSource | undefined): Artifact | undefined {
  const current = source?.status?.observedGeneration ?? conditionOf(source, 'Ready')?.observedGeneration;
  const usable = conditionOf(source, 'Ready')?.status === 'True' && current === source?.metadata.generation;
  return usable ? source?.status?.artifact : undefined;
}

/** Completes the sentence "<the source> ...". */
export function whyUnusable(source: FluxSource | undefined): string {
  if (!source) return 'does not exist';
  const ready = conditionOf(source, 'Ready');
  if (ready && ready.status !== 'True') return `is not ready: ${ready.message ?? ready.reason}`;
  return source.status?.artifact ? 'has changed and is not yet reconciled' : 'has no artifact yet';
}
