import { printManifests, type Kind } from '@quintet/shared-k8s';
import type { Admin } from '@quintet/test-kit';
import { groupOf, helmRelease, helmRepository, sourceKinds } from '../../src/flux/kinds.ts';

const open = (properties: object = {}): object => ({
  type: 'object',
  'x-kubernetes-preserve-unknown-fields': true,
  properties,
});
const text = (fallback?: string): object => ({ type: 'string', default: fallback });
const list = { type: 'array', items: open() };

const release = {
  type: 'object',
  required: ['interval'],
  properties: {
    interval: text(),
    timeout: text(),
    suspend: { type: 'boolean' },
    persistentClient: { type: 'boolean' },
    values: { 'x-kubernetes-preserve-unknown-fields': true },
    chart: open({ spec: open({ version: text('*'), reconcileStrategy: text('ChartVersion') }) }),
    ...Object.fromEntries(['chartRef', 'install', 'upgrade', 'test'].map((name) => [name, open()])),
    ...Object.fromEntries(['dependsOn', 'valuesFrom', 'postRenderers'].map((name) => [name, list])),
  },
  'x-kubernetes-validations': [
    { rule: 'has(self.chart) != has(self.chartRef)', message: 'either chart or chartRef must be set' },
  ],
};

/** A CRD with the given schema of `spec`. */
export function crdFor(kind: Kind, spec: object = open()): object {
  const status = {
    ...open({ observedGeneration: { type: 'integer' } }),
    default: { observedGeneration: -1 },
  };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec, status } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${kind.plural}.${groupOf(kind)}` },
    spec: {
      group: groupOf(kind),
      scope: kind.namespaced ? 'Namespaced' : 'Cluster',
      names: { kind: kind.kind, plural: kind.plural },
      versions: [
        {
          name: kind.apiVersion.split('/')[1],
          served: true,
          storage: true,
          subresources: { status: {} },
          schema,
        },
      ],
    },
  };
}

/** Installs stand-ins for Flux's CRDs: open schemas with the few defaults and rules that matter here. */
export async function installStandInCrds(admin: Admin, without: string[] = []): Promise<void> {
  const helmChart = { ...helmRepository, kind: 'HelmChart', plural: 'helmcharts' };
  const sources = [...sourceKinds, helmRepository, helmChart].filter(({ kind }) => !without.includes(kind));
  const crds = [
    crdFor(helmRelease, release),
    ...sources.map((kind) => crdFor(kind, open({ timeout: text('60s'), provider: text('generic') }))),
  ];
  await admin.kubectl(['apply', '--server-side', '-f', '-'], printManifests(crds));
  await admin.crdsEstablished();
}
