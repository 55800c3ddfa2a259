import { readFileSync } from 'node:fs';
import { parseManifests, type Kind } from '@quintet/shared-k8s';
import { referenceData, until, type Admin } from '@quintet/test-kit';
import { istio } from '../src/api/istio.ts';
import { kinds } from '../src/api/kinds.ts';

export const OPERATOR = 'istio-operator';

export const upstream = (file: string) => parseManifests(readFileSync(referenceData('istio/upstream', file)));

export const objectOf = ({ apiVersion, kind }: Kind, metadata: object, body: object = {}) => ({
  apiVersion,
  kind,
  metadata,
  ...body,
});

/** One custom resource, as its user handles it. */
export function handle(admin: Admin, kind: Kind, namespace: string, name: string) {
  const id = { namespace, name };
  return {
    ...id,
    revision: `${name}.${namespace}`,
    create: (spec: object) => admin.client.create(kind, objectOf(kind, id, { spec })),
    change: (spec: object) => admin.client.patch(kind, id, { spec }),
    get: () => admin.client.get(kind, id),
    /** The status, once it describes the current spec and has this `Status`. */
    async reaches(state: string, check = (_status): unknown => true, timeoutMs?: number) {
      const holds = ({ metadata, status }) =>
        status?.observedGeneration === metadata.generation && status.Status === state && check(status);
      return (await admin.waitFor(kind, id, holds, timeoutMs)).status;
    },
    async remove() {
      await admin.client.delete(kind, await admin.waitFor(kind, id));
      await until(`${name} to go`, async () => !(await admin.client.get(kind, id)));
    },
  };
}

/** A new Istio in a namespace of its own. It is revisioned unless the spec says otherwise. */
export async function newPlane(admin: Admin, spec: object = {}, name = 'cp', namespace?: string) {
  const plane = handle(admin, istio, await admin.namespace(namespace), name);
  await plane.create({ version: '1.30', global: false, ...spec });
  return {
    ...plane,
    child: (kind: Kind, child: string, check?) =>
      admin.waitFor(kind, { namespace: plane.namespace, name: child }, check),
  };
}

/** Plays the Deployment controller: the current template is rolled out, with a ready pod. */
export async function rollOut(admin: Admin, namespace: string, name: string) {
  const { metadata } = await admin.waitFor(kinds.Deployment, { namespace, name });
  const status = {
    observedGeneration: metadata.generation,
    replicas: 1,
    updatedReplicas: 1,
    readyReplicas: 1,
  };
  await admin.client.patch(kinds.Deployment, metadata, { status }, { subresource: 'status' });
}

/** The cluster-scoped objects of a revision, as `<kind> <name>`. */
export async function clusterWide(admin: Admin, revision: string) {
  const all = [
    kinds.MutatingWebhookConfiguration,
    kinds.ValidatingWebhookConfiguration,
    kinds.ClusterRole,
    kinds.ClusterRoleBinding,
  ];
  const lists = await Promise.all(
    all.map((kind) => admin.client.list(kind, { labelSelector: `istio.io/rev=${revision}` })),
  );
  return lists.flat().map(({ kind, metadata }) => `${kind} ${metadata.name}`);
}

export const encoded = (text: string) => Buffer.from(text).toString('base64');
export const variablesOf = ({ env = [] }) =>
  Object.fromEntries(env.map(({ name, value, valueFrom }) => [name, valueFrom ?? value ?? '']));
