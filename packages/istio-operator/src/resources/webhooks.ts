import { keyOf } from '@quintet/shared-k8s';
import { kinds, type Manifest } from '../api/kinds.ts';
import type { Claims } from '../claims.ts';
import { ISTIO_GROUPS } from '../crds/catalog.ts';
import { INJECTION_LABEL } from '../namespaces.ts';
import { REVISION_LABEL, type Plane } from '../plane.ts';
import { maker, only } from './manifest.ts';
import { INJECT_LABEL } from './pod.ts';

export const DEFAULT_VALIDATOR = 'istiod-default-validator';
export const tagWebhookName = (tag: string): string => `istio-revision-tag-${tag}`;

const SYSTEM_NAMESPACES = ['kube-system', 'kube-public', 'kube-node-lease', 'local-path-storage'];

/** Which pods a webhook takes: the prefix of its name, and the terms for the namespace and for the pod. */
type Audience = [prefix: string, namespace: object[], pod: object[]];

const is = (key: string, ...values: string[]): object => ({ key, operator: 'In', values });
const isNot = (key: string, ...values: string[]): object => ({ key, operator: 'NotIn', values });
const lacks = (key: string): object => ({ key, operator: 'DoesNotExist' });

const UNLABELLED = [lacks(REVISION_LABEL), lacks(INJECTION_LABEL)];
const WILLING = isNot(INJECT_LABEL, 'false');

const byRevision = (revision: string): Audience[] => [
  ['rev.namespace', [is(REVISION_LABEL, revision), lacks(INJECTION_LABEL)], [WILLING]],
  ['rev.object', UNLABELLED, [WILLING, is(REVISION_LABEL, revision)]],
];

const BY_DEFAULT: Audience[] = [
  ['namespace', [is(INJECTION_LABEL, 'enabled')], [WILLING]],
  ['object', UNLABELLED, [is(INJECT_LABEL, 'true'), lacks(REVISION_LABEL)]],
];

/** The operator's own namespace is left out, or a dead istiod would keep its repairer from starting. */
function catchAll({ namespace, settings }: Plane, { defaultInjector }: Claims): Audience {
  const spared = new Set([...SYSTEM_NAMESPACES, namespace, settings.namespace ?? namespace]);
  const pod = defaultInjector ? isNot(INJECT_LABEL, 'true', 'false') : WILLING;
  return [
    'auto',
    [...UNLABELLED, isNot('kubernetes.io/metadata.name', ...spared)],
    [pod, lacks(REVISION_LABEL)],
  ];
}

/** It has no `caBundle`: istiod writes that. */
function callTo(plane: Plane, path: string): object {
  const service = { name: plane.local('istiod'), namespace: plane.namespace, path, port: 443 };
  return { clientConfig: { service }, sideEffects: 'None', admissionReviewVersions: ['v1'] };
}

function injector(
  plane: Plane,
  name: string,
  audiences: Audience[],
  { path = '/inject', labels = {} } = {},
): Manifest {
  const webhooks = audiences.map(([prefix, namespace, pod]) => ({
    name: `${prefix}.sidecar-injector.istio.io`,
    ...callTo(plane, path),
    rules: [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods'] }],
    failurePolicy: 'Fail',
    reinvocationPolicy: 'Never',
    namespaceSelector: { matchExpressions: namespace },
    objectSelector: { matchExpressions: pod },
  }));
  return maker(plane, { app: 'istio-sidecar-injector' })(
    kinds.MutatingWebhookConfiguration,
    name,
    { webhooks },
    { labels },
  );
}

/** The control plane's own injection webhook. No pod matches two of those that these builders make. */
export function injectionWebhook(plane: Plane, claims: Claims, path?: string): Manifest {
  const audiences = [
    ...byRevision(plane.revision),
    ...only(!plane.revisioned, ...BY_DEFAULT),
    ...only(claims.catchAll === keyOf(plane), catchAll(plane, claims)),
  ];
  return injector(plane, plane.wide('istio-sidecar-injector'), audiences, { path });
}

/** A webhook for each tag that the control plane holds. */
export function tagWebhooks(plane: Plane, claims: Claims): Manifest[] {
  const held = [...claims.tags].filter(([, holder]) => holder === keyOf(plane));
  return held.map(([tag]) => {
    const takesDefault = tag === 'default' && plane.revisioned && claims.defaultInjector === keyOf(plane);
    const audiences = [...byRevision(tag), ...only(takesDefault, ...BY_DEFAULT)];
    return injector(plane, tagWebhookName(tag), audiences, { labels: { 'istio.io/tag': tag } });
  });
}

/** They start open, and istiod closes them once it has seen itself refuse a bad object. */
export function validationWebhooks(plane: Plane, claims: Claims): Manifest[] {
  const validator = (name: string, term: object): Manifest => {
    const webhook = {
      name: 'validation.istio.io',
      ...callTo(plane, '/validate'),
      rules: [
        { operations: ['CREATE', 'UPDATE'], apiGroups: ISTIO_GROUPS, apiVersions: ['*'], resources: ['*'] },
      ],
      failurePolicy: 'Ignore',
      objectSelector: { matchExpressions: [term] },
    };
    return maker(plane, { app: 'istiod', istio: 'istiod' })(kinds.ValidatingWebhookConfiguration, name, {
      webhooks: [webhook],
    });
  };
  return [
    validator(plane.wide('istiod'), is(REVISION_LABEL, plane.revision)),
    ...only(claims.defaultValidator === keyOf(plane), validator(DEFAULT_VALIDATOR, lacks(REVISION_LABEL))),
  ];
}
