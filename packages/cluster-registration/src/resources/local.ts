import { kinds, toBase64, type ConfigMap, type Metadata, type Secret } from '@quintet/shared-k8s';
import { stringify } from 'yaml';
import { argoName, importName, kubeconfigName } from '../api/names.ts';
import type { Spec } from '../api/registered-cluster.ts';
import type { Credentials } from '../credentials.ts';
import { header } from '../objects.ts';
import { refusal } from './commands.ts';

function secret(metadata: Metadata, texts: Record<string, string>): Secret {
  const data = Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, toBase64(text)]));
  return { ...header(kinds.Secret, metadata), type: 'Opaque', data };
}

/** A kubeconfig whose cluster, user and current context are all called `name`. */
export function kubeconfig(name: string, { server, ca, token }: Credentials): string {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': ca } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
  return stringify(config, { compat: 'yaml-1.1', lineWidth: 0 });
}

export const kubeconfigSecret = ({ name, namespace }: Metadata, credentials: Credentials): Secret =>
  secret({ name: kubeconfigName(name), namespace }, { kubeconfig: kubeconfig(name, credentials) });

export function argoSecret(
  { name, namespace }: Metadata,
  { access }: Spec,
  credentials: Credentials,
): Secret {
  const { server, ca, token } = credentials;
  return secret(
    { name: argoName(name), namespace, labels: { 'argocd.argoproj.io/secret-type': 'cluster' } },
    {
      name,
      server,
      config: JSON.stringify({ bearerToken: token, tlsClientConfig: { caData: ca } }),
      ...(access?.namespaces && { namespaces: [...new Set(access.namespaces)].join(',') }),
    },
  );
}

export const importSecret = (
  { name, namespace }: Metadata,
  texts: Record<string, string>,
  annotations?: Record<string, string>,
): Secret => secret({ name: importName(name), namespace, annotations }, texts);

/** Anyone with the `view` role can read a ConfigMap, so this one only says where the command is. */
export function importPointer({ name, namespace }: Metadata): ConfigMap {
  const read = `kubectl get secret -n ${namespace} ${importName(name)} -o jsonpath={.data.importCommand} | base64 -d`;
  return {
    ...header(kinds.ConfigMap, { name: importName(name), namespace }),
    data: { importCommand: refusal(`The import command is in a Secret. Print it with: ${read}`) },
  };
}
