import type { Kind, KubeObject, Resource } from '@quintet/shared-k8s';
import type { Admin, Rig } from '@quintet/test-kit';
import type { Bench } from './bench.ts';
import type { Figure, Side } from './measure.ts';

/** Where the namespaced resources go. */
export const NAMESPACE = 'default';

/** A fresh control plane with the operator's chart installed, and no operator running yet. */
export interface Stage {
  rig: Rig;
  side: Side;
  /** The user and the neighbours, whose requests are not counted. */
  world: Admin;
  /** The path of the kubeconfig of the original or the floor, which may do anything. */
  rivalKubeconfig: string;
  /** Undoes something when the run ends. */
  defer(undo: () => unknown): void;
}

/** One edit, and how to tell from the child that the operator has acted on it. */
export interface Edit {
  send(): Promise<unknown>;
  shows(child: KubeObject): boolean;
}

/** What the user and the neighbours do, once set up. */
export interface Play {
  /** Gets ready for new resources with these names, and returns them. This is not timed. */
  resources(names: string[]): Promise<Resource[]>;
  /** Waits for what the operator does once, before any resource is timed. */
  awaitSetUp?(): Promise<unknown>;
  /** An edit that the child does not show yet. `mark` is a new word each time. */
  edit(resource: Resource, child: KubeObject, mark: string): Edit;
  /** For the floor: what the names of a resource's objects derive from, beside its own name. */
  alias?(resource: Resource): string;
  /** For the floor: waits for the neighbours until `object`, a child or the finished resource, can be written. */
  awaitTurn?(resource: Resource, object: KubeObject): Promise<unknown> | undefined;
}

/** How to run the Go operator that ours replaces. */
export interface Original {
  /** The newest Kubernetes 1.x that it works on. */
  newestMinor?: number;
  /** Creates what it needs to start, and returns `NAME=value` words followed by its command line. */
  command(program: string, stage: Stage): Promise<string[]>;
}

/** One operator's part in the benchmark. The same one drives ours, the original and the floor. */
export interface Scenario {
  kind: Kind<Resource>;
  /** Whether the status says that all there is to write has been written. No pod ever runs. */
  isConverged(this: void, resource: Resource<Record<string, unknown>>): unknown;
  /** The child that is edited through its resource, and deleted. */
  child: { kind: Kind; nameOf(resource: string): string };
  prepare(stage: Stage): Promise<Play>;
  /** The resources that `render` reads for these names. Other files go into `folder`, where it runs. */
  renderInput(names: string[], folder: string): Promise<KubeObject[]>;
  renderFlags?: string[];
  original?: Original;
  budget: {
    /** How many resources must fit into the memory budget. */
    size: number;
    requestsEach?: number;
    /** Figures that only this operator has, from a bench of their own. */
    extras?: (bench: Bench) => AsyncGenerator<Figure>;
  };
}

/** An object of a kind, in the benchmark's namespace where the kind has one. */
export function manifest<T extends KubeObject>(kind: Kind<T>, name: string, content: object = {}): T {
  const metadata = { name, namespace: kind.namespaced ? NAMESPACE : undefined };
  return { apiVersion: kind.apiVersion, kind: kind.kind, metadata, ...content } as T;
}

/** An edit by a merge patch, whose mark ends up in the child as it is. */
export function patchEdit(
  { world }: Stage,
  kind: Kind,
  resource: Resource,
  change: { spec: object; mark: string },
): Edit {
  return {
    send: () => world.client.patch(kind, resource.metadata, { spec: change.spec }),
    shows: (child) => JSON.stringify(child).includes(change.mark),
  };
}
