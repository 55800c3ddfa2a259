import { conditionOf, isRecord, kinds, type Condition } from '@quintet/shared-k8s';
import { idOf } from '../resources/identity.ts';
import { isHeld } from '../resources/marks.ts';
import { helmRelease, helmRepository, type Manifest } from './kinds.ts';

export interface Health {
  ready: boolean;
  /** The word for `status.resources`. */
  status: string;
  message: string;
  /** Ready is False for the present spec. */
  failing?: boolean;
  /** helm-controller has given up on the present spec. */
  stalled?: boolean;
}

export const isSuspended = (release: Manifest): boolean => release.spec?.['suspend'] === true;

/** How a HelmRelease is doing. An old Ready=True lingers after a spec write, so generations decide. */
export function healthOf(release: Manifest | undefined): Health {
  const ready = conditionOf(release, 'Ready');
  if (!release) return { ready: false, status: 'NotDeployed', message: 'it does not exist' };
  if (release.metadata.deletionTimestamp)
    return { ready: false, status: 'Terminating', message: 'it is being deleted' };
  if (isSuspended(release)) {
    return {
      ready: ready?.status === 'True' && !isHeld(release),
      status: 'Suspended',
      message: 'it is suspended',
    };
  }
  if (!ready)
    return { ready: false, status: 'NotDeployed', message: 'helm-controller has not reported on it' };

  const { generation } = release.metadata;
  const observed = release.status?.observedGeneration;
  const describesSpec = (condition: Condition): boolean =>
    (condition.observedGeneration ?? observed) === generation;
  const message = ready.message ?? '';
  if (ready.status === 'True') {
    return describesSpec(ready) && observed === generation
      ? { ready: true, status: 'Deployed', message }
      : { ready: false, status: 'Progressing', message: 'helm-controller has not acted on its latest spec' };
  }
  const stalled = conditionOf(release, 'Stalled');
  return {
    ready: false,
    status: ready.reason || 'NotDeployed',
    message,
    failing: ready.status === 'False' && describesSpec(ready),
    stalled: stalled?.status === 'True' && describesSpec(stalled),
  };
}

const field = (value: unknown, name: string): unknown => (isRecord(value) ? value[name] : undefined);

function referenced(release: Manifest, apiVersion: string, reference: unknown): string[] {
  if (!isRecord(reference)) return [];
  const { kind = helmRelease.kind, name = '', namespace } = reference as Record<string, string | undefined>;
  return [idOf({ apiVersion, kind, metadata: { name, namespace: namespace || release.metadata.namespace } })];
}

/** The ids of the releases in its own `dependsOn`. */
export function prerequisitesOf(release: Manifest): string[] {
  return [release.spec?.['dependsOn']]
    .flat()
    .flatMap((entry) => referenced(release, helmRelease.apiVersion, entry));
}

/** The ids of what an object cannot do without: its namespaces and, for a release, its chart's source. */
export function needsOf(release: Manifest): string[] {
  const { chart, chartRef, targetNamespace, storageNamespace } = release.spec ?? {};
  const source = chartRef ?? field(field(chart, 'spec'), 'sourceRef');
  const namespaces = [release.metadata.namespace, targetNamespace, storageNamespace].flatMap((name) =>
    typeof name === 'string' ? [idOf({ ...kinds.Namespace, metadata: { name } })] : [],
  );
  return [...referenced(release, helmRepository.apiVersion, source), ...namespaces];
}
