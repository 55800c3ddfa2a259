import { condense, controllerOf, isManagedBy, unless, type Kind, type KubeObject } from '@quintet/shared-k8s';
import { BUILT_IN_KINDS, CONFIG_KINDS, kinds, type Manifest } from '../api/kinds.ts';
import { meshGateway } from '../api/mesh-gateway.ts';
import { PREDECESSOR, settle, type Holding } from './holding.ts';

async function sweepKind(
  { client, owner, site }: Holding,
  kind: Kind,
  doomed: (object: KubeObject) => boolean,
): Promise<void> {
  const all = await unless(
    [404],
    client.list(kind, { namespace: owner.metadata.namespace, metadataOnly: true }),
  );
  const left = (all ?? []).filter(
    (object) =>
      controllerOf(object)?.uid === owner.metadata.uid &&
      isManagedBy(condense(object, site.cluster.fieldManager), [PREDECESSOR]) &&
      doomed(object),
  );
  await settle(left.map((object) => client.delete(kind, object)));
}

/** Deletes the pods that the Go operator cut loose from a Deployment and then forgot. */
async function sweepDetached({ client, owner }: Holding, selector: string): Promise<void> {
  const labelSelector = `istio.banzaicloud.io/detached-pod=true,${selector}`;
  const pods = await client.list(kinds.Pod, {
    namespace: owner.metadata.namespace,
    labelSelector,
    metadataOnly: true,
  });
  await settle(pods.map((pod) => client.delete(kinds.Pod, pod)));
}

/** Deletes what the Go operator made for an Istio and today's Istio has no use for. */
export async function sweepPlane(holding: Holding, wanted: Manifest[], revision: string): Promise<void> {
  const isSurplus = ({ kind, metadata }: KubeObject): boolean =>
    !wanted.some((each) => each.kind === kind && each.metadata.name === metadata.name);
  const swept = [...BUILT_IN_KINDS, ...CONFIG_KINDS, kinds.EnvoyFilter, meshGateway];
  await settle([
    ...swept.map((kind) => sweepKind(holding, kind, isSurplus)),
    sweepDetached(holding, `istio=pilot,istio.io/rev=${revision}`),
  ]);
}

/** The same for a gateway, which needs no cluster-wide rights. */
export async function sweepGateway(holding: Holding): Promise<void> {
  const swept = [kinds.ClusterRole, kinds.ClusterRoleBinding];
  await settle([
    ...swept.map((kind) => sweepKind(holding, kind, () => true)),
    sweepDetached(holding, `gateway-name=${holding.owner.metadata.name}`),
  ]);
}
