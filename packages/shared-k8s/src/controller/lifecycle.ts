import { Failure } from '../api/failure.ts';
import type { ControllerDefinition } from './definition.ts';
import type { Pass } from './pass.ts';

const PAUSED = 'quintet.dev/paused';

/** `paused` leaves `Ready` as it was. `released` has no resource left to report on. */
export type Stage = 'active' | 'paused' | 'released';

async function setFinalizer(pass: Pass, name: string, wanted: boolean): Promise<void> {
  const { finalizers = [] } = pass.resource.metadata;
  if (finalizers.includes(name) === wanted) return;
  const next = wanted ? [...finalizers, name] : finalizers.filter((other) => other !== name);
  await pass.patch({ metadata: { finalizers: next } });
}

async function finalize(pass: Pass, { finalizer }: ControllerDefinition): Promise<Stage> {
  if (!finalizer || !pass.resource.metadata.finalizers?.includes(finalizer.name)) return 'released';
  pass.report.condition({ type: 'Ready', status: false, reason: 'Deleting' });
  if (!(await finalizer.finalize(pass))) return 'active';
  await setFinalizer(pass, finalizer.name, false);
  return 'released';
}

function isPaused({ resource }: Pass): boolean {
  const value = resource.metadata.annotations?.[PAUSED] ?? 'false';
  if (value === 'true' || value === 'false') return value === 'true';
  throw new Failure('InvalidSpec', `metadata.annotations["${PAUSED}"]: expected "true" or "false"`, {
    terminal: true,
  });
}

/** Takes a resource through what every kind shares: pause, deletion and the finalizer, then its own reconciler. */
export async function advance(pass: Pass, definition: ControllerDefinition): Promise<Stage> {
  if (isPaused(pass)) {
    pass.report.condition({
      type: 'Paused',
      status: true,
      reason: 'Annotated',
      message: `${PAUSED} is "true"`,
    });
    await definition.whilePaused?.(pass);
    return 'paused';
  }
  pass.report.removeCondition('Paused');
  if (pass.resource.metadata.deletionTimestamp) return finalize(pass, definition);

  const { finalizer } = definition;
  if (finalizer) await setFinalizer(pass, finalizer.name, finalizer.wanted?.(pass) ?? true);
  if (definition.reconcile) await definition.reconcile(pass);
  else await pass.children.sync(definition.render(pass.spec, pass.resource.metadata));
  return 'active';
}
