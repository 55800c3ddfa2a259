import type * as k8s from '@kubernetes/client-node';
import type { Kind, KubeObject } from './objects.ts';

/** A client-node model as it is on the wire, without its `Date`s and its renames (`_from`, `_default`). */
export type Wire<T> = T extends Date
  ? string
  : T extends (infer Item)[]
    ? Wire<Item>[]
    : T extends object
      ? { [Key in keyof T as Key extends `_${infer Name}` ? Name : Key]: Wire<T[Key]> }
      : T;

type Model<T> = KubeObject & Omit<Wire<T>, keyof KubeObject>;

export type CertificateSigningRequest = Model<k8s.V1CertificateSigningRequest>;
export type ClusterRole = Model<k8s.V1ClusterRole>;
export type ClusterRoleBinding = Model<k8s.V1ClusterRoleBinding>;
export type ConfigMap = Model<k8s.V1ConfigMap>;
export type CustomResourceDefinition = Model<k8s.V1CustomResourceDefinition>;
export type Deployment = Model<k8s.V1Deployment>;
export type Event = Model<k8s.CoreV1Event>;
export type Lease = Model<k8s.V1Lease>;
export type PersistentVolume = Model<k8s.V1PersistentVolume>;
export type PersistentVolumeClaim = Model<k8s.V1PersistentVolumeClaim>;
export type Pod = Model<k8s.V1Pod>;
export type PodDisruptionBudget = Model<k8s.V1PodDisruptionBudget>;
export type Secret = Model<k8s.V1Secret>;
export type Service = Model<k8s.V1Service>;
export type ServiceAccount = Model<k8s.V1ServiceAccount>;
export type StatefulSet = Model<k8s.V1StatefulSet>;

/** A kind whose plural is its name and an s. */
export function namespacedKind<T extends KubeObject>(apiVersion: string, kind: string): Kind<T> {
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: true };
}

/** The same, at cluster scope. */
export function clusterKind<T extends KubeObject>(apiVersion: string, kind: string): Kind<T> {
  return { ...namespacedKind<T>(apiVersion, kind), namespaced: false };
}

/** Built-in kinds. Any other is a `Kind` literal away. */
export const kinds = {
  CertificateSigningRequest: clusterKind<CertificateSigningRequest>(
    'certificates.k8s.io/v1',
    'CertificateSigningRequest',
  ),
  ClusterRole: clusterKind<ClusterRole>('rbac.authorization.k8s.io/v1', 'ClusterRole'),
  ClusterRoleBinding: clusterKind<ClusterRoleBinding>('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding'),
  ConfigMap: namespacedKind<ConfigMap>('v1', 'ConfigMap'),
  CustomResourceDefinition: clusterKind<CustomResourceDefinition>(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
  ),
  Deployment: namespacedKind<Deployment>('apps/v1', 'Deployment'),
  Event: namespacedKind<Event>('v1', 'Event'),
  Lease: namespacedKind<Lease>('coordination.k8s.io/v1', 'Lease'),
  Namespace: clusterKind('v1', 'Namespace'),
  PersistentVolume: clusterKind<PersistentVolume>('v1', 'PersistentVolume'),
  PersistentVolumeClaim: namespacedKind<PersistentVolumeClaim>('v1', 'PersistentVolumeClaim'),
  Pod: namespacedKind<Pod>('v1', 'Pod'),
  PodDisruptionBudget: namespacedKind<PodDisruptionBudget>('policy/v1', 'PodDisruptionBudget'),
  Secret: namespacedKind<Secret>('v1', 'Secret'),
  Service: namespacedKind<Service>('v1', 'Service'),
  ServiceAccount: namespacedKind<ServiceAccount>('v1', 'ServiceAccount'),
  StatefulSet: namespacedKind<StatefulSet>('apps/v1', 'StatefulSet'),
};
