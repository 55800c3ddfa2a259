import { kinds as builtIn, type Kind, type KubeObject } from '@quintet/shared-k8s';

/** Any object that the operator writes. */
export type Manifest = KubeObject & Record<string, unknown>;

function kindOf(apiVersion: string, kind: string, namespaced = true): Kind<Manifest> {
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced };
}

const ADMISSION = 'admissionregistration.k8s.io/v1';
const NETWORKING = 'networking.istio.io/v1';

/** The runtime's kinds, and the further ones that make up a mesh. */
export const kinds = {
  ...builtIn,
  DaemonSet: kindOf('apps/v1', 'DaemonSet'),
  ReplicaSet: kindOf('apps/v1', 'ReplicaSet'),
  HorizontalPodAutoscaler: kindOf('autoscaling/v2', 'HorizontalPodAutoscaler'),
  EndpointSlice: kindOf('discovery.k8s.io/v1', 'EndpointSlice'),
  Role: kindOf('rbac.authorization.k8s.io/v1', 'Role'),
  RoleBinding: kindOf('rbac.authorization.k8s.io/v1', 'RoleBinding'),
  MutatingWebhookConfiguration: kindOf(ADMISSION, 'MutatingWebhookConfiguration', false),
  ValidatingWebhookConfiguration: kindOf(ADMISSION, 'ValidatingWebhookConfiguration', false),
  PeerAuthentication: kindOf('security.istio.io/v1', 'PeerAuthentication'),
  DestinationRule: kindOf(NETWORKING, 'DestinationRule'),
  Gateway: kindOf(NETWORKING, 'Gateway'),
  VirtualService: kindOf(NETWORKING, 'VirtualService'),
  EnvoyFilter: kindOf('networking.istio.io/v1alpha3', 'EnvoyFilter'),
};

export const WEBHOOK_KINDS: Kind[] = [
  kinds.MutatingWebhookConfiguration,
  kinds.ValidatingWebhookConfiguration,
];

/** Istio's own kinds among the children of a control plane. */
export const CONFIG_KINDS: Kind[] = [
  kinds.PeerAuthentication,
  kinds.DestinationRule,
  kinds.Gateway,
  kinds.VirtualService,
];

/** The built-in kinds among the children, in any cluster. */
export const BUILT_IN_KINDS: Kind[] = [
  ...WEBHOOK_KINDS,
  kinds.ClusterRole,
  kinds.ClusterRoleBinding,
  kinds.Role,
  kinds.RoleBinding,
  kinds.ServiceAccount,
  kinds.ConfigMap,
  kinds.Service,
  kinds.Deployment,
  kinds.DaemonSet,
  kinds.HorizontalPodAutoscaler,
  kinds.PodDisruptionBudget,
];
