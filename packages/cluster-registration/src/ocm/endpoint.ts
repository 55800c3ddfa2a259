import { readFileSync } from 'node:fs';
import {
  Failure,
  fromBase64,
  fromText,
  messageOf,
  type ConfigSource,
  type Secret,
} from '@quintet/shared-k8s';
import { secretNameOf, type HubSpec } from '../api/hub-config.ts';

export interface Endpoint {
  config: ConfigSource;
  /** The URL that spokes use. */
  server: string;
  /** The hub's certificate authority in base64, if the kubeconfig names one. */
  ca: string | undefined;
}

function read(text: string, trusted: boolean): Endpoint {
  const config = fromText(text, { trusted });
  const cluster = config().getCurrentCluster();
  if (!cluster) throw new Error('the kubeconfig has no current context with a cluster');
  if (cluster.proxyUrl) throw new Error('the kubeconfig sets proxy-url, which is not supported');
  const url = URL.parse(cluster.server);
  if (url?.protocol !== 'https:' || url.username || url.password) {
    throw new Error("the kubeconfig's server is not an https URL without user info");
  }
  const ca = cluster.caFile ? readFileSync(cluster.caFile) : Buffer.from(cluster.caData ?? '', 'base64');
  return { config, server: cluster.server, ca: ca.toString('base64') || undefined };
}

/** Where a HubConfig's Secret leads. Throws `SecretNotFound` or `InvalidKubeconfig`. */
export function endpointOf(spec: HubSpec, secret: Secret | undefined, trusted: boolean): Endpoint {
  const name = `Secret ${secretNameOf(spec)}`;
  if (!secret) throw new Failure('SecretNotFound', `spec.kubeConfigSecretRef.name: ${name} does not exist`);
  const text = fromBase64(secret.data?.['kubeconfig']);
  if (!text) throw new Failure('InvalidKubeconfig', `${name} has no key kubeconfig`);
  try {
    const endpoint = read(text, trusted);
    return { ...endpoint, server: spec.hubAPIServer ?? endpoint.server };
  } catch (error) {
    throw new Failure('InvalidKubeconfig', `${name}: ${messageOf(error)}`);
  }
}
