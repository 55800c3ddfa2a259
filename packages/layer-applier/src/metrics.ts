import { stateGauge, type Cache, type Sample } from '@quintet/shared-k8s';
import { Counter, exponentialBuckets, Histogram } from 'prom-client';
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

/** Exports each layer's state. */
export function exportStates(layers: Cache<Layer>): void {
  const samplesOf = (layer: Layer): Sample[] =>
    ['Deployed', 'Failed'].flatMap((type) =>
      ['True', 'False', 'Unknown', 'Deleted'].map((status): Sample => [
        { ...labelsOf(layer.metadata.name), type, status },
        Number(statusOf(layer, type) === status),
      ]),
    );
  stateGauge(
    'reconcile_condition',
    '1 for the status that a condition of a layer has, 0 for the others.',
    [...labelNames, 'type', 'status'],
    () => layers.list().flatMap(samplesOf),
  );
}
