import type { ControlPlane } from '@quintet/control-plane';
import type { Kind, KubeObject } from '@quintet/shared-k8s';
import type { Admin, OperatorProcess } from '@quintet/test-kit';
import type { Run } from './run.ts';
import type { Step, View } from './view.ts';

export interface Scenario {
  /** Leads up to it, undisturbed. */
  given?(run: Run): Promise<unknown>;
  /** What the user does, and then waits for. The fault strikes during this. */
  when(run: Run): Promise<unknown>;
  /** The titles of the objects for which it is left to chance whether they are kept, or deleted and made again. */
  rebuilds?: RegExp;
}

/** Asked after each change to a run's objects, in the order of their storing. Returns whether it still holds. */
export type Rule = (view: View, step: Step) => boolean;

/** What an operator gives the harness. */
export interface Subject {
  /** Every kind that a run creates, but for Namespaces. */
  kinds: Kind[];
  /** `create` is also the fresh install that a chain of spec changes must end as. */
  scenarios: { create: Scenario } & Record<string, Scenario>;
  rules: Record<string, Rule>;
  /** The resources of `create` whose specs are changed, and the fields that cannot be changed back or name a host. */
  tuned: { kind: Kind; name(run: Run): string; spared: RegExp }[];
  /** Where the operator may act beyond a run's namespaces: further namespaces, and the plurals of cluster-wide kinds. */
  reaches?: { namespaces?: string[]; kinds?: string[] };
  args?: string[];
  env?: Record<string, string>;
  /** Lets a stand-in act on a change. An error is dropped, as the object may be gone by then. */
  react?(run: Run, step: Step): unknown;
  /** Takes from a copy of an object what differs between two calm runs, or with `tuned` after a chain. */
  blur?(object: KubeObject, tuned: boolean): KubeObject | undefined;
  close?(): unknown;
}

export interface Setting {
  plane: ControlPlane;
  admin: Admin;
  /** Where the operator must reach any further cluster, to be disturbed there too. */
  proxyUrl: string;
  /** Starts the operator, for what it must set up before any run. The caller stops it. */
  start: () => Promise<OperatorProcess>;
}

/** The default export of a file in `operators/`. It runs once the chart is installed. */
export type Prepare = (setting: Setting) => Promise<Subject>;
