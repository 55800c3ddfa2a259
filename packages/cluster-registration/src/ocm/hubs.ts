import { EventEmitter } from 'node:events';
import {
  Failure,
  fingerprint,
  isTerminating,
  StaleView,
  type Cache,
  type Cluster,
  type Secret,
} from '@quintet/shared-k8s';
import { hubConfig, secretNameOf, type HubConfig } from '../api/hub-config.ts';
import { endpointOf } from './endpoint.ts';
import { Hub, type HubState } from './hub.ts';
import type { SessionOptions } from './session.ts';

export interface HubsOptions {
  /** Only HubConfigs here count. */
  namespace: string;
  timeoutMs: number;
  /** Lets kubeconfigs run programs and read files. */
  trusted: boolean;
}

interface Events {
  /** A hub came, went, began to be deleted, or changed state. */
  state: [hub: string];
  room: [key: string];
  change: [hub: string, change: Parameters<SessionOptions['onChange']>[0]];
}

interface Entry {
  hub: Hub;
  /** What the hub was opened from. */
  version: string;
  closing: boolean;
}

/** The hubs, kept in step with the HubConfigs and their Secrets. A standby holds them open too. */
export class Hubs extends EventEmitter<Events> {
  readonly namespace: string;
  readonly #options: HubsOptions;
  readonly #entries = new Map<string, Entry>();

  constructor(options: HubsOptions) {
    super();
    this.namespace = options.namespace;
    this.#options = options;
  }

  /** Follows the caches from now on. */
  track(local: Cluster, configs: Cache<HubConfig>, secrets: Cache<Secret>): void {
    const { namespace } = this.#options;
    const update = (): void => {
      const wanted = configs.list().filter(({ metadata }) => metadata.namespace === namespace);
      for (const config of wanted) this.#update(local, config, secrets);
      for (const [name, { hub }] of this.#entries) {
        if (wanted.some(({ metadata }) => metadata.name === name)) continue;
        hub.close();
        this.#entries.delete(name);
        this.emit('state', name);
      }
    };
    configs.onChange(update);
    secrets.onChange(update);
  }

  /** Sorted. */
  names(): string[] {
    return [...this.#entries.keys()].sort();
  }

  /** Undefined while the hub connects, or if there is none of this name. */
  state(name: string): HubState | undefined {
    return this.#entries.get(name)?.hub.state;
  }

  /** Whether its HubConfig is being deleted. */
  isClosing(name: string): boolean {
    return this.#entries.get(name)?.closing ?? false;
  }

  /** Ends a pass, with nothing reported, while one of these hubs is connecting. The event `state` follows. */
  requireSettled(names = this.names()): void {
    const connecting = names.find((name) => this.#entries.has(name) && !this.state(name));
    if (connecting) throw new StaleView(`hub ${connecting} is connecting`);
  }

  #update(local: Cluster, config: HubConfig, secrets: Cache<Secret>): void {
    const { namespace, timeoutMs, trusted } = this.#options;
    const { name } = config.metadata;
    const spec = hubConfig.spec.safeParse(config.spec).data;
    const secret = spec && secrets.get({ namespace, name: secretNameOf(spec) });
    const version = fingerprint([spec, secret?.data]);
    const closing = isTerminating(config);
    const before = this.#entries.get(name);
    if (before?.version === version && before.closing === closing) return;

    const target = (): SessionOptions | Failure => {
      if (!spec) return new Failure('InvalidSpec', 'the HubConfig is not valid');
      const onChange: SessionOptions['onChange'] = (change) => this.emit('change', name, change);
      const onRoom = (key: string): boolean => this.emit('room', key);
      try {
        return {
          name,
          spec,
          endpoint: endpointOf(spec, secret, trusted),
          local,
          timeoutMs,
          onChange,
          onRoom,
        };
      } catch (error) {
        return error as Failure;
      }
    };
    const hub = before?.version === version ? before.hub : new Hub(target(), () => this.emit('state', name));
    this.#entries.set(name, { hub, version, closing });
    if (before?.hub !== hub) before?.hub.close();
    if (hub.state) this.emit('state', name);
  }
}
