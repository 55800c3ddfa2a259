import { Counter, exponentialBuckets, Gauge, Histogram } from 'prom-client';
import type { Resource } from '../api/resource.ts';
import type { Cache } from '../cache/store.ts';
import { conditionOf } from '../status/conditions.ts';
import { stateGauge, type Sample } from './state-gauge.ts';

// Names and labels are controller-runtime's, so that existing dashboards work.

const counter = (name: string, help: string, labelNames: string[]): Counter =>
  new Counter({ name, help, labelNames });
const gauge = (name: string, help: string, labelNames: string[]): Gauge =>
  new Gauge({ name, help, labelNames });
const seconds = (name: string, help: string, labelNames: string[]): Histogram =>
  new Histogram({ name, help, labelNames, buckets: exponentialBuckets(0.001, 2.5, 13) });

const CONTROLLER = ['controller'];
const QUEUE = ['name', 'controller'];

export const controllerMetrics = {
  total: counter('controller_runtime_reconcile_total', 'Passes, by result.', [...CONTROLLER, 'result']),
  errors: counter('controller_runtime_reconcile_errors_total', 'Passes that failed.', CONTROLLER),
  terminal: counter(
    'controller_runtime_terminal_reconcile_errors_total',
    'Failures not retried.',
    CONTROLLER,
  ),
  panics: counter('controller_runtime_reconcile_panics_total', 'Passes that hit a bug.', CONTROLLER),
  timeouts: counter(
    'controller_runtime_reconcile_timeouts_total',
    'Passes that ran out of time.',
    CONTROLLER,
  ),
  time: seconds('controller_runtime_reconcile_time_seconds', 'Length of a pass.', CONTROLLER),
  active: gauge('controller_runtime_active_workers', 'Passes under way.', CONTROLLER),
  workers: gauge('controller_runtime_max_concurrent_reconciles', 'Workers.', CONTROLLER),
};

interface QueueState {
  normal: number;
  low: number;
  /** For how many seconds each running key has run. */
  running: number[];
}

export const queueMetrics = {
  adds: counter('workqueue_adds_total', 'Keys added.', QUEUE),
  retries: counter('workqueue_retries_total', 'Keys added again with backoff.', QUEUE),
  waited: seconds('workqueue_queue_duration_seconds', 'Time a key waited for a worker.', QUEUE),
  worked: seconds('workqueue_work_duration_seconds', 'Time a key was worked on.', QUEUE),
  /** Each queue's state, read at a scrape. */
  gauges: new Map<string, () => QueueState>(),
};

function queueGauge(name: string, help: string, read: (state: QueueState) => [number, object?][]): void {
  stateGauge(name, help, [...QUEUE, 'priority'], () =>
    [...queueMetrics.gauges].flatMap(([queue, state]) =>
      read(state()).map(([value, labels]): Sample => [{ name: queue, controller: queue, ...labels }, value]),
    ),
  );
}

queueGauge('workqueue_depth', 'Keys waiting.', ({ normal, low }) => [
  [normal, { priority: '0' }],
  [low, { priority: '-100' }],
]);
queueGauge('workqueue_unfinished_work_seconds', 'Time spent on keys still running.', ({ running }) => [
  [running.reduce((sum, time) => sum + time, 0)],
]);
queueGauge('workqueue_longest_running_processor_seconds', 'Age of the oldest running key.', ({ running }) => [
  [Math.max(0, ...running)],
]);

export const restMetrics = {
  requests: counter('rest_client_requests_total', 'Requests to API servers.', ['code', 'method', 'host']),
};

export const leaderMetrics = {
  leading: gauge('leader_election_master_status', '1 on the leader, 0 on a standby.', ['name']),
  slowPath: counter('leader_election_slowpath_total', 'Renewals that had to read the Lease again.', ['name']),
};

/** The cache of each controller's own resources, by kind. */
export const resourceCaches = new Map<string, Cache<Resource>>();

function readinessOf(kind: string, resource: Resource): Sample {
  const { namespace = '', name, generation } = resource.metadata;
  const sample = (reason = '', value = 0): Sample => [{ kind, namespace, name, reason }, value];
  const ready = conditionOf(resource, 'Ready');
  const isCurrent = ready !== undefined && ready.observedGeneration === generation;
  const value = Number(isCurrent && ready.status === 'True');
  if (conditionOf(resource, 'Paused')) return sample('Paused', value);
  return sample(isCurrent ? ready.reason : 'NotObserved', value);
}

stateGauge(
  'quintet_resource_ready',
  '1 while a resource is Ready at its current generation.',
  ['kind', 'namespace', 'name', 'reason'],
  () => [...resourceCaches].flatMap(([kind, cache]) => cache.list().map((each) => readinessOf(kind, each))),
);
