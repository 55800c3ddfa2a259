import { randomUUID } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { ControlPlane } from '@quintet/control-plane';
import { kinds, toBase64 } from '@quintet/shared-k8s';
import { Admin, chartOf, OPERATOR_NAMESPACE } from '@quintet/test-kit';
import { hubConfig } from '../src/api/hub-config.ts';
import { header } from '../src/objects.ts';

export const OPERATOR = 'cluster-registration';
/** Who the operator is on a hub. */
export const HUB_USER = 'system:serviceaccount:cluster-registration:operator';

/** Applies the shipped hub roles, and returns a token that has those rights and no more. */
export async function hubToken(admin: Admin): Promise<string> {
  await admin.kubectl(['apply', '-f', path.join(chartOf(OPERATOR), 'hub')]);
  return admin.kubectl(['create', 'token', 'operator', '-n', OPERATOR, '--duration=12h']);
}

/** The same, as the text of a kubeconfig. */
export async function grantHubRights(plane: ControlPlane, admin: Admin): Promise<string> {
  return readFile(await plane.kubeconfigFor(await hubToken(admin)), 'utf8');
}

export const hubName = (name: string): { name: string; namespace: string } => ({
  name,
  namespace: OPERATOR_NAMESPACE,
});

/** Creates or changes a HubConfig and its Secret. */
export async function configureHub(
  local: Admin,
  name: string,
  kubeconfig: string,
  spec: object = {},
): Promise<void> {
  const data = { kubeconfig: toBase64(kubeconfig) };
  await local.client.apply(kinds.Secret, { ...header(kinds.Secret, hubName(name)), data });
  await local.client.apply(hubConfig, {
    ...header(hubConfig, hubName(name)),
    spec: { kubeConfigSecretRef: { name }, ...spec },
  });
}

/** A client for the text of a kubeconfig, which is stored under the control plane's folder. The caller closes it. */
export async function userOf(plane: ControlPlane, kubeconfig: string): Promise<Admin> {
  const file = path.join(plane.dir, `user-${randomUUID()}`);
  await writeFile(file, kubeconfig, { mode: 0o600 });
  return new Admin(file);
}
