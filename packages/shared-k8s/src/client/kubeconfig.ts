import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { parse } from 'yaml';
import * as z from 'zod';

/** Reads the endpoint and credentials afresh. Called again when the server rejects them. */
export type ConfigSource = () => KubeConfig;

const fields = z.record(z.string(), z.unknown()).nullish();
const entries = z.object({
  users: z.array(z.object({ name: z.string(), user: fields })).nullish(),
  clusters: z.array(z.object({ cluster: fields })).nullish(),
});

/** client-node drops `tokenFile`, but rereads a token given as an auth provider. */
function withTokenFiles(config: KubeConfig, declared: z.infer<typeof entries>, folder: string): KubeConfig {
  config.users = config.users.map((user) => {
    const tokenFile = declared.users?.find(({ name }) => name === user.name)?.user?.['tokenFile'];
    if (typeof tokenFile !== 'string') return user;
    const provider = { config: { tokenFile: path.resolve(folder, tokenFile) } };
    return { ...user, token: undefined, authProvider: provider };
  });
  return config;
}

function loadFile(file: string): KubeConfig {
  const config = new KubeConfig();
  config.loadFromFile(file);
  return withTokenFiles(config, entries.parse(parse(readFileSync(file, 'utf8'))), path.dirname(file));
}

/** Kubeconfig files, separated as in `KUBECONFIG`. */
export function fromFiles(files: string): ConfigSource {
  return () =>
    files
      .split(path.delimiter)
      .filter(Boolean)
      .map(loadFile)
      .reduce((merged, next) => {
        merged.mergeConfig(next, Boolean(merged.currentContext));
        return merged;
      });
}

/** `KUBECONFIG`, else the pod's service account, else `~/.kube/config`. */
export function fromEnvironment(): ConfigSource {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = process.env;
  if (KUBECONFIG) return fromFiles(KUBECONFIG);
  if (KUBERNETES_SERVICE_HOST) {
    return () => {
      const config = new KubeConfig();
      config.loadFromCluster();
      return config;
    };
  }
  const home = path.join(homedir(), '.kube', 'config');
  if (!existsSync(home)) throw new Error('no cluster to talk to: set KUBECONFIG, or run in a pod');
  return fromFiles(home);
}

const LOCAL_FIELDS = [
  'exec',
  'auth-provider',
  'tokenFile',
  'token-file',
  'client-certificate',
  'client-key',
  'certificate-authority',
];

/**
 * A kubeconfig that someone else wrote, such as one from a Secret. Fields that would run a program or
 * read one of this process's files are refused, unless `trusted` is set.
 */
export function fromText(text: string, { trusted = false } = {}): ConfigSource {
  let declared: z.infer<typeof entries>;
  try {
    declared = entries.parse(parse(text, { logLevel: 'error' }));
  } catch {
    // The parser's own message quotes the text, credentials included.
    throw new Error('the kubeconfig is not valid YAML with clusters and users');
  }
  const blocks = [
    ...(declared.users ?? []).map(({ user }) => user),
    ...(declared.clusters ?? []).map(({ cluster }) => cluster),
  ];
  const local = LOCAL_FIELDS.find((field) => blocks.some((block) => block?.[field]));
  if (local && !trusted) throw new Error(`the kubeconfig uses ${local}; credentials must be inline`);
  return () => {
    const config = new KubeConfig();
    try {
      config.loadFromString(text);
    } catch {
      throw new Error('the kubeconfig has a malformed or incomplete cluster, user or context');
    }
    return withTokenFiles(config, declared, '.');
  };
}
