import { conditionOf, kinds, type StatefulSet } from '@quintet/shared-k8s';
import type { ClusterPass } from '../api/zookeeper-cluster.ts';
import { isReady } from '../health.ts';
import { imageOf } from '../resources/image.ts';
import { nextRestart } from '../rollout.ts';
import { trackUpgrade, type Upgrade } from '../upgrade.ts';
import type { Observed } from './observe.ts';
import type { Scaled } from './scale.ts';
import { stateTimed } from './status.ts';

/** Undefined while the StatefulSet controller has not seen the latest template. */
function updateRevision({ metadata, status }: StatefulSet): string | undefined {
  return status?.observedGeneration === metadata.generation ? status?.updateRevision : undefined;
}

/** Restarts the next outdated pod if the ensemble can spare it, and says how the rollout stands. */
export async function roll(
  pass: ClusterPass,
  live: StatefulSet,
  { ensemble, pods }: Observed,
  scaled: Scaled,
): Promise<string | undefined> {
  const revision = updateRevision(live);
  if (!revision) return 'waiting for the StatefulSet controller';
  const volatile = !live.spec?.volumeClaimTemplates?.length && !scaled.roster.founding;
  const { server, waitingFor } = nextRestart({ ensemble, revision, size: scaled.size, volatile });
  const pod = pods.find(({ metadata }) => metadata.name === server?.name);
  if (!pod) return waitingFor && `waiting for ${waitingFor}`;
  if (scaled.changing) return 'waiting for a change of membership';
  await pass.client.delete(kinds.Pod, pod);
  pass.report.event('Normal', 'Restarting', `restarting ${pod.metadata.name} to update it`);
  return `waiting for ${pod.metadata.name} to be ready`;
}

export function reportUpgrade(
  pass: ClusterPass,
  live: StatefulSet,
  { ensemble }: Observed,
  deadlineMs: number,
): Upgrade {
  const { resource, report, spec } = pass;
  const { servers } = ensemble;
  const revision = updateRevision(live);
  const updated = servers.filter((server) => server.revision === revision).length;
  const allReady = servers.length === live.spec?.replicas && servers.every(isReady);
  const upgrade = trackUpgrade({
    tag: imageOf(spec).tag,
    currentVersion: resource.status?.currentVersion,
    targetVersion: resource.status?.targetVersion,
    stored: conditionOf(resource, 'Upgrading'),
    pods: revision ? { updated, outdated: servers.length - updated } : undefined,
    allReady,
    now: new Date(),
    deadlineMs,
  });
  const { currentVersion, targetVersion, condition } = upgrade;
  report.status({ currentVersion, targetVersion });
  stateTimed(pass, condition);
  stateTimed(pass, {
    type: 'PodsReady',
    status: allReady && servers.length === spec.replicas && !condition.status,
  });
  return upgrade;
}
