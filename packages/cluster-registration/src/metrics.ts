import { conditionOf, Failure, type Cache } from '@quintet/shared-k8s';
import { exponentialBuckets, Gauge, Histogram } from 'prom-client';
import type { RegisteredCluster } from './api/registered-cluster.ts';
import { since } from './objects.ts';
import type { Hubs } from './ocm/hubs.ts';

const histogram = (name: string, help: string): Histogram =>
  new Histogram({ name: `cluster_registration_${name}`, help, buckets: exponentialBuckets(1, 2, 10) });

export const timeToCommand = histogram('import_command_seconds', 'From creation to the import command.');
export const timeToKubeconfig = histogram('kubeconfig_seconds', 'From the join to the kubeconfig.');

/** Records the time since a moment, which may come from another machine's clock or be missing. */
export function observeSince(metric: Histogram, time: string | undefined): void {
  if (!Number.isNaN(since(time))) metric.observe(Math.max(0, since(time) / 1000));
}

function gauge(name: string, help: string, labelNames: string[], fill: (metric: Gauge) => void): void {
  const metric: Gauge = new Gauge({
    name: `cluster_registration_${name}`,
    help,
    labelNames,
    collect: () => {
      metric.reset();
      fill(metric);
    },
  });
}

/** Registers the gauges, which read the caches at each scrape. */
export function exposeState(hubs: Hubs, clusters: Cache<RegisteredCluster>): void {
  gauge('hub_up', '1 while the hub is connected.', ['hub'], (metric) => {
    for (const hub of hubs.names()) {
      const state = hubs.state(hub);
      metric.set({ hub }, Number(state !== undefined && !(state instanceof Failure)));
    }
  });
  gauge('clusters', 'RegisteredClusters, by hub and the reason of Ready.', ['hub', 'reason'], (metric) => {
    for (const cluster of clusters.list()) {
      metric.inc({ hub: cluster.status?.hubName ?? '', reason: conditionOf(cluster, 'Ready')?.reason ?? '' });
    }
  });
  gauge(
    'token_expiry_seconds',
    "Time until a kubeconfig's token expires.",
    ['namespace', 'name'],
    (metric) => {
      for (const { metadata, status } of clusters.list()) {
        const left = -since(status?.tokenExpirationTimestamp) / 1000;
        if (!Number.isNaN(left)) metric.set({ namespace: metadata.namespace, name: metadata.name }, left);
      }
    },
  );
}
