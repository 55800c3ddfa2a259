import { isRecord } from '@quintet/shared-k8s';
import { groupOf, helmKindOf, helmRelease, type Manifest } from './kinds.ts';

type Fields = Record<string, unknown>;

const BETA_VERSIONS: Record<string, string[]> = {
  HelmRelease: ['v2beta1', 'v2beta2'],
  HelmRepository: ['v1beta1', 'v1beta2'],
};

function listAt(fields: Fields, name: string): unknown[] {
  const value = fields[name] ?? [];
  if (!Array.isArray(value)) throw new Error(`${name} must be a list`);
  return value;
}

function convertChart(chart: unknown): unknown {
  if (!isRecord(chart) || !isRecord(chart['spec'])) return chart;
  const { valuesFile, ...spec } = chart['spec'];
  if (valuesFile) spec['valuesFiles'] = [valuesFile, ...listAt(spec, 'valuesFiles')];
  return { ...chart, spec };
}

/** Keeps the order in which kustomize applied the three lists. */
function convertRenderer(renderer: unknown): unknown {
  if (!isRecord(renderer) || !isRecord(renderer['kustomize'])) return renderer;
  const old = renderer['kustomize'];
  const { patchesStrategicMerge: _merges, patchesJson6902: _operations, ...kustomize } = old;
  const patches = [
    ...listAt(old, 'patchesStrategicMerge').map((patch) => ({ patch: JSON.stringify(patch) })),
    ...listAt(old, 'patches'),
    ...listAt(old, 'patchesJson6902').map((item) =>
      isRecord(item) ? { ...item, patch: JSON.stringify(item['patch']) } : item,
    ),
  ];
  return { ...renderer, kustomize: patches.length > 0 ? { ...kustomize, patches } : kustomize };
}

/** Skipping such a manifest like any other kind would prune the release that it stands for. */
function isMisspelt(manifest: Manifest): boolean {
  const group = groupOf(manifest);
  return group === groupOf(helmRelease) || (/^helmre/i.test(manifest.kind) && /flux|toolkit|^$/i.test(group));
}

/** A manifest at the version that Flux serves; the same object if it is already. Throws for a type that Flux lacks. */
export function toServedVersion(manifest: Manifest): Manifest {
  if (manifest.kind === helmRelease.kind && groupOf(manifest) === 'helm.fluxcd.io')
    throw new Error(
      `apiVersion ${manifest.apiVersion} belongs to Flux 1; rewrite it as ${helmRelease.apiVersion}`,
    );
  const kind = helmKindOf(manifest);
  if (!kind && isMisspelt(manifest))
    throw new Error(`Flux has no kind ${manifest.kind} in ${manifest.apiVersion}`);
  if (!kind || kind.apiVersion === manifest.apiVersion) return manifest;
  if (!BETA_VERSIONS[kind.kind]?.some((version) => manifest.apiVersion === `${groupOf(kind)}/${version}`))
    throw new Error(`apiVersion ${manifest.apiVersion} is unknown; use ${kind.apiVersion}`);

  const spec = { ...manifest.spec };
  if (spec['chart']) spec['chart'] = convertChart(spec['chart']);
  if (spec['postRenderers']) spec['postRenderers'] = listAt(spec, 'postRenderers').map(convertRenderer);
  return { ...manifest, apiVersion: kind.apiVersion, spec };
}
