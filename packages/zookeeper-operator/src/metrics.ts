import { conditionOf, stateGauge, type Cache, type Resource } from '@quintet/shared-k8s';
import { Counter } from 'prom-client';
import type { Status } from './api/zookeeper-cluster.ts';
import { idOf } from './resources/names.ts';

type Ensemble = Resource<Status>;

export const reconfigs = new Counter({
  name: 'zookeeper_reconfigs_total',
  help: 'Changes of membership that were tried. The result is unknown where the reply was lost, or the list had changed.',
  labelNames: ['result'],
});
for (const result of ['success', 'error', 'unknown']) reconfigs.inc({ result }, 0);

function isAvailable(ensemble: Ensemble): number | undefined {
  const available = conditionOf(ensemble, 'Available');
  // An ensemble that has never had a quorum has not lost one.
  return available && available.reason !== 'Founding' ? Number(available.status === 'True') : undefined;
}

/** Exports each ensemble's health from its status, so a standby gives the same figures as the leader. */
export function exportHealth(ensembles: Cache<Ensemble>): void {
  const gauge = (
    name: string,
    help: string,
    read: (status: Status, whole: Ensemble) => number | undefined,
  ): void =>
    stateGauge(`zookeeper_${name}`, help, ['namespace', 'name'], () =>
      ensembles.list().flatMap((ensemble) => {
        const { name: resource, namespace = '' } = ensemble.metadata;
        const value = read(ensemble.status ?? {}, ensemble);
        return value === undefined ? [] : [[{ namespace, name: resource }, value]];
      }),
    );
  gauge('ensemble_available', '1 while a leader has a majority.', (_status, whole) => isAvailable(whole));
  gauge('ensemble_leader_id', "The leader's server id; 0 for none.", ({ leader }) =>
    leader ? idOf(leader) : 0,
  );
  gauge('ensemble_voters', 'Members with a vote, as last seen.', ({ voters }) => voters?.length ?? 0);
  gauge(
    'ensemble_synced_followers',
    'Voters in step with the leader.',
    ({ syncedFollowers = 0 }) => syncedFollowers,
  );
  gauge('ensemble_config_version', 'The version of the member list.', ({ configVersion = '0' }) =>
    Number.parseInt(configVersion, 16),
  );
  gauge(
    'certificate_expiry_timestamp_seconds',
    "When the servers' certificate expires.",
    ({ certificateExpiry }) => (certificateExpiry ? Date.parse(certificateExpiry) / 1000 : undefined),
  );
}
