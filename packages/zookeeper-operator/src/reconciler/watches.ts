import {
  controllerOf,
  keyOf,
  kinds,
  type KubeObject,
  type PersistentVolumeClaim,
  type Pod,
  type Watch,
} from '@quintet/shared-k8s';
import { SECURE_PORT } from '../api/ports.ts';
import { SERVER_CONTAINER } from '../api/validation.ts';
import { MEMBER_LABEL } from '../resources/pod-template.ts';
import { SECURITY_ANNOTATION } from '../resources/security.ts';

export const REVISION_LABEL = 'controller-revision-hash';

const inNamespaceOf = ({ metadata }: KubeObject, name: string | undefined): string[] =>
  name ? [keyOf({ namespace: metadata.namespace, name })] : [];

function slimPod({ apiVersion, kind, metadata, spec, status }: Pod): Pod {
  const { name, namespace, uid, resourceVersion, deletionTimestamp, ownerReferences } = metadata;
  const labels = { [REVISION_LABEL]: metadata.labels?.[REVISION_LABEL] ?? '' };
  const annotations = { [SECURITY_ANNOTATION]: metadata.annotations?.[SECURITY_ANNOTATION] ?? '' };
  const ports = spec?.containers.find((container) => container.name === SERVER_CONTAINER)?.ports;
  return {
    apiVersion,
    kind,
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      deletionTimestamp,
      ownerReferences,
      labels,
      annotations,
    },
    spec: {
      containers: [
        {
          name: SERVER_CONTAINER,
          ports: ports?.filter((port) => port.name === 'client' || port.name === SECURE_PORT),
        },
      ],
    },
    status: {
      podIP: status?.podIP,
      conditions: status?.conditions?.filter(({ type }) => type === 'Ready' || type === 'PodScheduled'),
      containerStatuses: status?.containerStatuses,
      initContainerStatuses: status?.initContainerStatuses,
    },
  };
}

/** Indexed by the uid of their controller. */
export const memberPods: Watch<Pod> = {
  kind: kinds.Pod,
  labelSelector: `kind=${MEMBER_LABEL.kind}`,
  transform: slimPod,
  indexes: { controller: (pod) => [controllerOf(pod)?.uid ?? ''] },
  wakes: (pod) => inNamespaceOf(pod, controllerOf(pod)?.name),
};

/** The resource that a data claim is named for. */
function claimant(claim: KubeObject): string[] {
  const app = claim.metadata.labels?.['app'];
  return inNamespaceOf(claim, /^data-(.+)-\d+$/.exec(claim.metadata.name)?.[1] === app ? app : undefined);
}

/** Indexed by the key of their resource. They have no owner, and may outlive it. */
export const dataClaims: Watch<PersistentVolumeClaim> = {
  kind: kinds.PersistentVolumeClaim,
  labelSelector: 'app',
  transform: (claim) =>
    claimant(claim).length > 0
      ? { ...claim, spec: { resources: claim.spec?.resources }, status: { phase: claim.status?.phase } }
      : undefined,
  indexes: { resource: claimant },
  wakes: claimant,
  when: ({ origin }) => origin !== 'write',
};
