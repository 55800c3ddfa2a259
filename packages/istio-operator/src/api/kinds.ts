import {
  clusterKind,
  kinds as builtIn,
  namespacedKind,
  type Kind,
  type KubeObject,
} from '@quintet/shared-k8s';

/** Any object that the operator writes. */
export type Manifest = KubeObject & Record<string, unknown>;

const ADMISSION = 'admissionregistration.k8s.io/v1';
const NETWORKING = 'networking.istio.io/v1';

/** The runtime's kinds, and the further ones that make up a mesh. */
export const kinds = {
  ...builtIn,
  DaemonSet: namespacedKind<Manifest>('apps/v1', 'DaemonSet'),
  ReplicaSet: namespacedKind<Manifest>('apps/v1', 'ReplicaSet'),
  HorizontalPodAutoscaler: namespacedKind<Manifest>('autoscaling/v2', 'HorizontalPodAutoscaler'),
  EndpointSlice: namespacedKind<Manifest>('discovery.k8s.io/v1', 'EndpointSlice'),
  Role: namespacedKind<Manifest>('rbac.authorization.k8s.io/v1', 'Role'),
  RoleBinding: namespacedKind<Manifest>('rbac.authorization.k8s.io/v1', 'RoleBinding'),
  MutatingWebhookConfiguration: clusterKind<Manifest>(ADMISSION, 'MutatingWebhookConfiguration'),
  ValidatingWebhookConfiguration: clusterKind<Manifest>(ADMISSION, 'ValidatingWebhookConfiguration'),
  PeerAuthentication: namespacedKind<Manifest>('security.istio.io/v1', 'PeerAuthentication'),
  DestinationRule: namespacedKind<Manifest>(NETWORKING, 'DestinationRule'),
  Gateway: namespacedKind<Manifest>(NETWORKING, 'Gateway'),
  VirtualService: namespacedKind<Manifest>(NETWORKING, 'VirtualService'),
  EnvoyFilter: namespacedKind<Manifest>('networking.istio.io/v1alpha3', 'EnvoyFilter'),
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
