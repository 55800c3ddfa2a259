import {
  Failure,
  fingerprint,
  fromBase64,
  fromText,
  InvalidSpec,
  messageOf,
  type Cache,
  type Cluster,
  type KubeObject,
  type Pod,
  type Secret,
  type Service,
  type Source,
} from '@quintet/shared-k8s';
import { BUILT_IN_KINDS, kinds } from '../api/kinds.ts';
import { Site } from './site.ts';

const PATIENCE_MS = 15_000;

/** An open connection to a remote cluster, with the primary's objects that are published there. */
export interface Link {
  site: Site;
  namespaces: Cache<KubeObject>;
  /** The ready pods in the control plane's namespace on the primary. */
  pods: Cache<Pod>;
  services: Cache<Service>;
}

interface Open {
  credentials: string;
  link: Link;
  close(): Promise<void>;
}

function serving(pod: Pod): Pod | undefined {
  const { metadata, spec, status } = pod;
  const ready = status?.conditions?.some((each) => each.type === 'Ready' && each.status === 'True');
  const containers = spec?.containers.map(({ name, ports }) => ({ name, ports })) ?? [];
  return ready && !metadata.deletionTimestamp
    ? { ...pod, spec: { containers }, status: { podIP: status?.podIP } }
    : undefined;
}

/** The kubeconfig in a RemoteIstio's Secret. istiod takes each key for a cluster, so there must be one, of the same name. */
export function kubeconfigIn(secret: Secret | undefined, name: string): string {
  if (!secret)
    throw new Failure('SecretNotFound', `there is no Secret ${name} with the cluster's kubeconfig`, {
      terminal: true,
    });
  const keys = Object.keys(secret.data ?? {});
  if (keys.join() !== name)
    throw new InvalidSpec([
      `Secret ${name}: data must have the one key ${name}, but has ${keys.join(', ') || 'none'}`,
    ]);
  const text = fromBase64(secret.data?.[name]);
  try {
    if (!fromText(text)().getCurrentCluster()) throw new Error('the kubeconfig has no current context');
  } catch (error) {
    throw new InvalidSpec([`Secret ${name}: ${messageOf(error)}`]);
  }
  return text;
}

/** One connection for each RemoteIstio, kept between passes and replaced when its kubeconfig changes or it fails. */
export class Links {
  readonly #primary: Cluster;
  readonly #wake: (key: string) => void;
  readonly #open = new Map<string, Open>();

  constructor(primary: Cluster, wake: (key: string) => void) {
    this.#primary = primary;
    this.#wake = wake;
  }

  /** The connection of earlier passes, if it still works. */
  existing(key: string): Link | undefined {
    const open = this.#open.get(key);
    return open?.credentials ? open.link : undefined;
  }

  async get(key: string, namespace: string, kubeconfig: string): Promise<Link> {
    const credentials = fingerprint(kubeconfig);
    const known = this.#open.get(key);
    if (known?.credentials === credentials) return known.link;
    await this.close(key);

    const failed = Promise.withResolvers<unknown>();
    const cluster = this.#primary.open(fromText(kubeconfig), {
      timeoutMs: PATIENCE_MS,
      onWatchFailure: failed.resolve,
    });
    const pods: Source<Pod> = { kind: kinds.Pod, namespaces: [namespace], transform: serving };
    const services: Source<Service> = { kind: kinds.Service, namespaces: [namespace] };
    const link = {
      site: new Site(cluster, [...BUILT_IN_KINDS, kinds.ReplicaSet, kinds.EndpointSlice]),
      namespaces: cluster.watch({ kind: kinds.Namespace, metadataOnly: true }),
      pods: this.#primary.watch(pods),
      services: this.#primary.watch(services),
    };
    const close = (): Promise<void> => {
      this.#primary.unwatch(pods);
      this.#primary.unwatch(services);
      return cluster.close();
    };
    const synced = Promise.all([cluster.synced(PATIENCE_MS), this.#primary.synced(PATIENCE_MS)]).then(
      () => undefined,
      (error: unknown) => error,
    );
    const cause = await Promise.race([synced, failed.promise]);
    if (cause) {
      await close();
      throw new Failure('RemoteUnreachable', `the remote cluster cannot be used: ${messageOf(cause)}`, {
        cause,
      });
    }

    const open = { credentials, link, close };
    this.#open.set(key, open);
    for (const cache of [link.site, link.namespaces, link.pods, link.services])
      cache.onChange(() => this.#wake(key));
    void failed.promise.then(() => {
      // The next pass connects anew, and reports it if that fails.
      open.credentials = '';
      this.#wake(key);
    });
    return link;
  }

  async close(key: string): Promise<void> {
    const open = this.#open.get(key);
    this.#open.delete(key);
    await open?.close();
  }
}
