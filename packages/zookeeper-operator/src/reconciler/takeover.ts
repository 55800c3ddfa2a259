import { fingerprint, kinds, unless, type StatefulSet } from '@quintet/shared-k8s';
import type { Stage } from '../api/stage.ts';
import type { ClusterPass } from '../api/zookeeper-cluster.ts';
import type { Subject } from '../resources/names.ts';
import { configHash } from '../resources/pod-template.ts';
import { statefulSet } from '../resources/stateful-set.ts';

/** The first stage of a StatefulSet of the Go operator's: one under which no pod restarts. */
export async function adoptedStage(pass: ClusterPass, given: Subject, live: StatefulSet): Promise<Stage> {
  const stage = { ...given.stage, adoptedConfig: configHash(given) };
  const ours = statefulSet({ ...given, stage }, { replicas: 0 });
  // Only the API server knows its defaults, and under the live name it would merge in the other's fields.
  const trial = { ...ours, metadata: { ...ours.metadata, name: `${ours.metadata.name}-trial` } };
  const stored = await unless([403, 422], pass.client.apply(kinds.StatefulSet, trial, { dryRun: true }));
  const same = fingerprint(stored?.spec?.template) === fingerprint(live.spec?.template);
  pass.report.event('Normal', 'Adopted', 'took over from the Go operator');
  return same ? stage : { ...stage, heldAt: given.metadata.generation };
}
