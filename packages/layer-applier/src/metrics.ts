import type { Cache } from '@quintet/shared-k8s';
import { Counter, exponentialBuckets, Gauge, Histogram } from 'prom-client';
import type { Layer } from './api/addons-layer.ts';

export const work = {
  downloads: new Counter({ name: 'layer_artifact_downloads_total', help: 'Downloads of artifacts begun.' }),
  builds: new Counter({ name: 'layer_kustomize_builds_total', help: 'Runs of kustomize.' }),
};

const labelsOf = (name: string): Record<string, string> => ({
  kind: 'AddonsLayer.kraan.io',
  name,
  namespace: '',
});
const labelNames = Object.keys(labelsOf(''));

const passSeconds = new Histogram({
  name: 'reconcile_duration_seconds',
  help: 'Length of a pass over a layer.',
  labelNames,
  buckets: exponentialBuckets(0.002, 4, 8),
});

/** Starts timing a pass; call the result when it ends. */
export const timePass = (layer: string): (() => unknown) => passSeconds.startTimer(labelsOf(layer));
export const forgetMetrics = (layer: string): void => passSeconds.remove(labelsOf(layer));

function statusOf({ metadata, status }: Layer, type: string): string {
  if (metadata.deletionTimestamp) return 'Deleted';
  if (!status?.state) return 'Unknown';
  return status.state === type ? 'True' : 'False';
}

/** Exports each layer's state, read from the cache at a scrape so that no series outlives its layer. */
export function exportStates(layers: Cache<Layer>): void {
  const gauge: Gauge = new Gauge({
    name: 'reconcile_condition',
    help: '1 for the status that a condition of a layer has, 0 for the others.',
    labelNames: [...labelNames, 'type', 'status'],
    collect() {
      gauge.reset();
      for (const layer of layers.list()) {
        for (const type of ['Deployed', 'Failed']) {
          for (const status of ['True', 'False', 'Unknown', 'Deleted'])
            gauge.set(
              { ...labelsOf(layer.metadata.name), type, status },
              Number(statusOf(layer, type) === status),
            );
        }
      }
    },
  });
}
