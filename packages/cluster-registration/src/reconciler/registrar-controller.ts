import {
  byAge,
  defineController,
  Failure,
  type Client,
  type ControllerDefinition,
  type Kind,
} from '@quintet/shared-k8s';
import { clusterRegistrar } from '../api/cluster-registrar.ts';
import { FINALIZER } from '../api/names.ts';
import { hasFinalizer } from '../objects.ts';

const clusterKind = (apiVersion: string, kind: string): Kind => ({
  apiVersion,
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced: false,
});

/** What a ClusterRegistrar used to install. With nothing behind them, they refuse every update of a cluster. */
const LEFTOVERS = {
  'cluster-registration-webhook-service': clusterKind(
    'admissionregistration.k8s.io/v1',
    'ValidatingWebhookConfiguration',
  ),
  'v1alpha1.admission.singapore.open-cluster-management.io': clusterKind(
    'apiregistration.k8s.io/v1',
    'APIService',
  ),
};

async function findLeftovers(client: Client): Promise<string[]> {
  const found = await Promise.all(
    Object.entries(LEFTOVERS).map(([name, kind]) => client.get(kind, { name })),
  );
  return found.flatMap((object) => (object ? `${object.kind} ${object.metadata.name}` : []));
}

export const registrarController: ControllerDefinition = defineController({
  resource: clusterRegistrar,
  render: () => [],
  reconcile: async ({ resource, resources, report }) => {
    if (resources.list().sort(byAge)[0]?.metadata.uid !== resource.metadata.uid) {
      throw new Failure('Duplicate', 'a clusterregistrar custom resource already exists', { terminal: true });
    }
    const message = 'the operator runs without a ClusterRegistrar; this one may be deleted';
    report.condition({ type: 'Ready', status: true, reason: 'NotRequired', message });
  },
  finalizer: {
    name: FINALIZER.registrar,
    wanted: ({ resource }) => hasFinalizer(resource, FINALIZER.registrar),
    finalize: () => Promise.resolve(true),
  },
  triggers: ({ wake, resources, cluster, log }) => {
    resources.onChange(({ before, after }) => {
      if (!before || !after) for (const { metadata } of resources.list()) wake(metadata.name);
    });
    findLeftovers(cluster.client).then(
      (found) =>
        found.forEach((each) => log.warn(`delete ${each}: the original operator's webhook blocks updates`)),
      (error: unknown) => log.warn({ err: error }, "could not look for the original operator's webhook"),
    );
  },
});
