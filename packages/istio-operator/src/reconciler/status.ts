import { messageOf, type Pass } from '@quintet/shared-k8s';
import type { MeshStatus } from '../api/status.ts';

type AnyPass = Pass<unknown, MeshStatus>;

/** Runs a reconciler that returns what it still waits for, and states the outcome in both generations of status fields. */
export async function reporting(pass: AnyPass, reconcile: () => Promise<string[]>): Promise<void> {
  const { report } = pass;
  try {
    const awaited = await reconcile();
    report.status({ Status: awaited.length > 0 ? 'Reconciling' : 'Available', ErrorMessage: undefined });
    report.condition({ type: 'Reconciled', status: true, reason: 'Applied' });
    if (awaited.length > 0)
      report.condition({
        type: 'Ready',
        status: false,
        reason: 'Waiting',
        message: `waiting for ${awaited.join(', ')}`,
      });
  } catch (error) {
    report.status({ Status: 'ReconcileFailed', ErrorMessage: messageOf(error).slice(0, 1000) });
    report.condition({ type: 'Reconciled', status: false, reason: 'Failed' });
    throw error;
  }
}

/** Lists the settings that have no effect, with an Event each time the list changes. */
export function reportIgnored(pass: AnyPass, fields: string[]): void {
  const type = 'IgnoredFields';
  if (fields.length === 0) pass.report.condition({ type, status: false, reason: 'None' });
  else pass.warn({ type, status: true, reason: 'NoEffect', message: fields.join(', ') }, type);
}
