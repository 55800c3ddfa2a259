import { readFile } from 'node:fs/promises';
import path from 'node:path';
import type { ControlPlane } from '@quintet/control-plane';
import { kinds } from '@quintet/shared-k8s';
import { chartOf, OPERATOR_NAMESPACE, type Admin } from '@quintet/test-kit';
import { hubConfig } from '../src/api/hub-config.ts';
import { base64, header } from '../src/objects.ts';

export const OPERATOR = 'cluster-registration';
/** Who the operator is on a hub. */
export const HUB_USER = 'system:serviceaccount:cluster-registration:operator';

/** Applies the shipped hub roles, and returns the text of a kubeconfig that has those rights and no more. */
export async function grantHubRights(plane: ControlPlane, admin: Admin): Promise<string> {
  await admin.kubectl(['apply', '-f', path.join(chartOf(OPERATOR), 'hub')]);
  const token = await admin.kubectl(['create', 'token', 'operator', '-n', OPERATOR, '--duration=12h']);
  return readFile(await plane.kubeconfigFor(token), 'utf8');
}

export const hubName = (name: string): { name: string; namespace: string } => ({
  name,
  namespace: OPERATOR_NAMESPACE,
});

/** Creates or changes a HubConfig and its Secret. */
export async function configureHub(local: Admin, name: string, kubeconfig: string, spec: object = {}): Promise<void> {
  const data = { kubeconfig: base64(kubeconfig) };
  await local.client.apply(kinds.Secret, { ...header(kinds.Secret, hubName(name)), data });
  await local.client.apply(hubConfig, {
    ...header(hubConfig, hubName(name)),
    spec: { kubeConfigSecretRef: { name }, ...spec },
  });
}
