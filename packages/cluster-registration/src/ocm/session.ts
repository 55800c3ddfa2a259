import { fingerprint, type Client, type Cluster, type KubeObject } from '@quintet/shared-k8s';
import type { HubSpec } from '../api/hub-config.ts';
import { namespaceOf } from '../objects.ts';
import { followHub, type Follow, type HubCaches } from './caches.ts';
import { Crowd } from './crowd.ts';
import { definitions, discover, type Served } from './discovery.ts';
import type { Endpoint } from './endpoint.ts';

/** Discovery lags a moment behind a CRD, and CRDs tend to come in batches. */
const REDISCOVER_MS = 1000;

/** One unbroken connection to a hub, with synced caches. */
export interface Session {
  name: string;
  spec: HubSpec;
  endpoint: Endpoint;
  served: Served;
  caches: HubCaches;
  client: Client;
  crowd: Crowd;
  /** Aborts when the session is over. Its reason is the error that ended it, if any. */
  ended: AbortSignal;
  end(cause?: unknown): void;
}

export interface SessionOptions {
  name: string;
  spec: HubSpec;
  endpoint: Endpoint;
  local: Cluster;
  timeoutMs: number;
  /** Told the key of a resource whose pass the crowd turned away, once there is room. */
  onRoom: (key: string) => void;
  /** Told of each change that others make after the first list. `cluster` is the ManagedCluster it concerns. */
  onChange: (change: { object: KubeObject; cluster: string; exists: boolean; isNew: boolean }) => void;
}

/** Calls `check` a moment after the hub's CRDs change, once for a burst of changes. */
function onDefinitionChange(hub: Cluster, check: () => void): void {
  let timer: NodeJS.Timeout | undefined;
  hub.watch(definitions).onChange(({ origin }) => {
    if (origin === 'initial') return;
    clearTimeout(timer);
    timer = setTimeout(check, REDISCOVER_MS);
  });
}

/** Connects, and resolves once the caches have synced. `control` ends the session, and the caller must abort it in the end. */
export async function openSession(options: SessionOptions, control: AbortController): Promise<Session> {
  const { name, spec, endpoint, local, timeoutMs, onChange } = options;
  const ended = control.signal;
  const end = (cause: unknown = null): void => control.abort(cause);
  const hub = local.open(endpoint.config, {
    timeoutMs,
    rate: { perSecond: Number(spec.QPS || 100), burst: spec.Burst || 200 },
    onWatchFailure: end,
  });
  const failed = Promise.withResolvers<never>();
  ended.addEventListener('abort', () => {
    failed.reject(ended.reason);
    void hub.close();
  });
  const follow: Follow = (source, clusterOf = namespaceOf) => {
    const cache = hub.watch(source);
    cache.onChange(({ before, after, origin }) => {
      if (origin !== 'watch') return;
      for (const object of [before, after]) {
        if (object)
          onChange({ object, cluster: clusterOf(object), exists: after !== undefined, isNew: !before });
      }
    });
    return { kind: source.kind, cache };
  };
  const connect = async (): Promise<Session> => {
    // Synced first, so that no API can appear unseen between discovery and the watch.
    hub.watch(definitions);
    const found = hub.synced().then(() => discover(hub.client, spec.importMode));
    onDefinitionChange(hub, () => {
      Promise.all([found, discover(hub.client, spec.importMode)]).then(([before, now]) => {
        if (fingerprint(before) !== fingerprint(now)) end();
      }, end);
    });
    const served = await found;
    const caches = followHub(follow, served, spec);
    await hub.synced();
    return {
      name,
      spec,
      endpoint,
      served,
      caches,
      client: hub.client,
      crowd: new Crowd(options.onRoom),
      ended,
      end,
    };
  };
  return Promise.race([connect(), failed.promise]);
}
