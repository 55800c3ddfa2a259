import { rootCertificates } from 'node:tls';
import { ownerReference, type KubeObject } from '@quintet/shared-k8s';
import type { Admin } from '@quintet/test-kit';
import { kinds } from '../src/api/kinds.ts';
import { encoded, objectOf } from './meshes.ts';

/** Leaves objects shaped like those that the Go operator made for an Istio named `cp`, or for a MeshGateway. */
export async function leaveAsPredecessor(
  admin: Admin,
  owner: KubeObject,
  revision = `cp.${owner.metadata.namespace}`,
) {
  const { name, namespace } = owner.metadata;
  const rev = { 'istio.io/rev': revision };
  const ownerReferences = [{ ...ownerReference(owner), controller: true }];
  const make = (kind, child: string, body: object) =>
    admin.client
      .with({ fieldManager: 'manager' })
      .create(
        kind,
        objectOf(
          kind,
          { name: child, namespace: kind.namespaced ? namespace : undefined, labels: rev, ownerReferences },
          body,
        ),
      );
  const deployment = (child: string, container: string, labels: object) => {
    const containers = [
      { name: container, image: 'old:1.10.4', env: [{ name: 'PILOT_ENABLE_STATUS', value: 'false' }] },
    ];
    return make(kinds.Deployment, child, {
      spec: {
        replicas: 3,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers } },
      },
    });
  };
  if (owner.kind === 'MeshGateway') {
    const selector = { 'gateway-name': name, 'gateway-type': 'ingress', ...rev };
    return {
      deployment: await deployment(name, 'istio-proxy', selector),
      service: await make(kinds.Service, name, {
        spec: { type: 'LoadBalancer', selector, ports: [{ name: 'http', port: 80 }] },
      }),
      role: await make(kinds.ClusterRole, `${name}-cluster-role`, { rules: [] }),
    };
  }

  const secret = (child: string, type: string) =>
    admin.client.create(kinds.Secret, objectOf(kinds.Secret, { namespace, name: child }, { type }));
  const hook = {
    name: 'sidecar-injector.istio.io',
    clientConfig: { service: { name: 'istiod-cp', namespace } },
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  const webhook = await make(kinds.MutatingWebhookConfiguration, `istio-sidecar-injector-cp-${namespace}`, {
    webhooks: [hook],
  });
  const trusted = [
    { op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: encoded(rootCertificates[0]) },
  ];
  await admin.client
    .with({ fieldManager: 'pilot-discovery' })
    .patch(kinds.MutatingWebhookConfiguration, webhook.metadata, trusted);
  return {
    webhook,
    deployment: await deployment('istiod-cp', 'discovery', { istio: 'pilot', ...rev }),
    service: await make(kinds.Service, 'istiod-cp', {
      spec: { selector: { app: 'istiod' }, ports: [{ name: 'grpc-xds', port: 15_010 }] },
    }),
    citadel: await deployment('istio-citadel', 'citadel', { istio: 'citadel' }),
    filter: await make(kinds.EnvoyFilter, 'mixerless-telemetry-stats-filter-1.10-cp', { spec: {} }),
    root: await secret('istio-ca-secret', 'istio.io/ca-root'),
    issued: await secret('istio.default', 'istio.io/key-and-cert'),
  };
}
