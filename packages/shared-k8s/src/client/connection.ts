import type { RequestOptions } from 'node:https';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { Pool } from 'undici';
import { fingerprint } from '../api/objects.ts';
import type { ConfigSource } from './kubeconfig.ts';

const REFRESH_MS = 30_000;

export interface Access {
  pool: Pool;
  host: string;
  /** The path of the server's URL, which gateways such as Rancher's use. */
  prefix: string;
  headers: Record<string, string>;
}

/** One long-lived pool to an API server, with credentials that stay fresh. */
export class Connection {
  readonly #source: ConfigSource;
  #config: KubeConfig | undefined;
  #access: Promise<Access> | undefined;
  #expires = 0;
  #open: { pool: Pool; identity: string } | undefined;
  #closed = false;

  constructor(source: ConfigSource) {
    this.#source = source;
    this.#config = source();
  }

  access(): Promise<Access> {
    if (!this.#access || performance.now() > this.#expires) {
      this.#expires = performance.now() + REFRESH_MS;
      this.#access = this.#refresh().catch((error: unknown) => {
        this.invalidate();
        throw error;
      });
    }
    return this.#access;
  }

  /** Makes the next request read the credentials again from their source. */
  invalidate(): void {
    this.#config = undefined;
    this.#access = undefined;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#open?.pool.destroy();
  }

  async #refresh(): Promise<Access> {
    const config = (this.#config ??= this.#source());
    const cluster = config.getCurrentCluster();
    if (!cluster) throw new Error('the kubeconfig has no current context');
    if (cluster.proxyUrl) throw new Error('the kubeconfig sets proxy-url, which is not supported');
    const options: RequestOptions = { headers: {} };
    await config.applyToHTTPSOptions(options);
    if (this.#closed) throw new Error('the connection is closed');

    const url = new URL(cluster.server);
    const { ca, cert, key, servername, rejectUnauthorized } = options;
    const connect = { ca, cert, key, servername, rejectUnauthorized };
    const identity = fingerprint([url.origin, connect]);
    if (this.#open?.identity !== identity) {
      void this.#open?.pool.close();
      this.#open = {
        identity,
        pool: new Pool(url.origin, { connect, allowH2: false, keepAliveTimeout: 60_000 }),
      };
    }
    const headers = Object.entries(options.headers ?? {}).map(([name, value]) => [
      name,
      String(value).trim(),
    ]);
    if (options.auth)
      headers.push(['Authorization', `Basic ${Buffer.from(options.auth).toString('base64')}`]);
    return {
      pool: this.#open.pool,
      host: url.host,
      prefix: url.pathname.replace(/\/$/, ''),
      headers: Object.fromEntries(headers) as Record<string, string>,
    };
  }
}
