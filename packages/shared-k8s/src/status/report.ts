import { Failure, messageOf } from '../api/failure.ts';
import type { Resource } from '../api/resource.ts';
import { clip, conditionOf, mergeConditions, type Finding } from './conditions.ts';
import type { Notice } from './events.ts';

const REQUESTED_AT = 'reconcile.fluxcd.io/requestedAt';

/** What a pass has to say. It is written when the pass ends, also if it throws: status first, then Events. */
export class Report<Status = object> {
  readonly notices: Notice[] = [];
  /** The component of the Events recorded from here on, where users filter on that of a predecessor. */
  component: string | undefined;
  readonly #findings = new Map<string, Finding | undefined>();
  #fields: Partial<Status> = {};
  #explained: unknown;
  #complete = false;

  /** Sets status fields. Others keep their stored value; undefined removes one. */
  status(fields: Partial<Status>): void {
    this.#fields = { ...this.#fields, ...fields };
  }

  /** States a condition. A pass that states no `Ready` and does not throw is Ready. */
  condition(finding: Finding): void {
    this.#findings.set(finding.type, finding);
  }

  /** States every condition, in this order. Those stated earlier, and any other stored one, are dropped. */
  replaceConditions(findings: Finding[]): void {
    this.#findings.clear();
    this.#complete = true;
    for (const finding of findings) this.condition(finding);
  }

  /** Says that the pass has stated `Ready` and the Event for this error itself, and throws it only to be retried. */
  explained(error: unknown): void {
    this.#explained = error;
  }

  removeCondition(type: string): void {
    this.#findings.set(type, undefined);
  }

  /** Records an Event. Each one is a write, so tie it to a change rather than to a state. */
  event(type: Notice['type'], reason: string, message: string): void {
    this.notices.push({ type, reason, message, component: this.component });
  }

  /** Derives `Ready`, and the `Reconciling` and `Stalled` that Flux and Argo CD read, from how the pass ended. */
  conclude(resource: Resource, error: unknown): void {
    if (error !== undefined && error !== this.#explained) {
      const reason = error instanceof Failure ? error.reason : 'ReconcileError';
      const message = clip(messageOf(error));
      const stored = conditionOf(resource, 'Ready');
      if (stored?.reason !== reason || stored.message !== message) this.event('Warning', reason, message);
      this.condition({ type: 'Ready', status: false, reason, message });
    }
    const ready = this.#findings.get('Ready') ?? { type: 'Ready', status: true, reason: 'Reconciled' };
    const stalled = error instanceof Failure && error.terminal;
    this.condition(ready);
    this.#findings.set('Stalled', stalled ? { ...ready, type: 'Stalled', status: true } : undefined);
    const underWay = ready.status !== true && !stalled;
    this.#findings.set('Reconciling', underWay ? { ...ready, type: 'Reconciling', status: true } : undefined);
  }

  /** The whole status that `resource` should now have. */
  statusOf(resource: Resource): NonNullable<Resource['status']> {
    const { generation, annotations } = resource.metadata;
    const conditions = mergeConditions(resource, this.#findings);
    return {
      ...resource.status,
      ...this.#fields,
      observedGeneration: generation,
      lastHandledReconcileAt: annotations?.[REQUESTED_AT] ?? resource.status?.lastHandledReconcileAt,
      conditions: conditions.filter(({ type }) => !this.#complete || this.#findings.has(type)),
    };
  }
}
