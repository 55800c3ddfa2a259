import { writeFile } from 'node:fs/promises';
import { stringify } from 'yaml';

/** Writes a self-contained kubeconfig, whose one context is named `quintet`, and returns its path. */
export async function writeKubeconfig(
  path: string,
  { url, ca, token, tokenFile }: { url: string; ca: string; token?: string; tokenFile?: string },
): Promise<string> {
  const name = 'quintet';
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server: url, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name, user: { token, tokenFile } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
  await writeFile(path, stringify(config), { mode: 0o600 });
  return path;
}
