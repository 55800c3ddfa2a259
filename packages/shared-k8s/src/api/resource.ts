import * as z from 'zod';
import { InvalidSpec } from './failure.ts';
import type { Kind, KubeObject } from './objects.ts';

const condition = z.object({
  type: z.string().describe('What the condition is about.'),
  status: z.string().describe('True, False or Unknown.'),
  reason: z.string().optional().describe('The cause, for programs.'),
  message: z.string().optional().describe('The cause, for people.'),
  observedGeneration: z.int().optional().describe('The generation the condition was computed from.'),
  lastTransitionTime: z.string().optional().describe('When the status last changed.'),
  lastUpdateTime: z
    .string()
    .optional()
    .describe('When the operator last saw progress, where it tracks that.'),
});

/** Looser than the standard condition, so that those stored by the Go operators stay valid. */
export type Condition = z.infer<typeof condition>;

/** The status fields that the runtime keeps on every resource. */
export const commonStatus = z.object({
  observedGeneration: z.int().optional().describe('The generation this status describes.'),
  lastHandledReconcileAt: z
    .string()
    .optional()
    .describe('The last value of the reconcile.fluxcd.io/requestedAt annotation that was acted on.'),
  conditions: z.array(condition).optional().describe('Ready sums up the rest.'),
});

/** A stored custom resource. Its spec is unchecked until `parseSpec` has read it. */
export interface Resource<Status = object> extends KubeObject {
  spec?: unknown;
  status?: Partial<Status> & z.infer<typeof commonStatus>;
}

export interface ResourceOptions<Spec, Status> {
  apiVersion: string;
  kind: string;
  plural: string;
  /** Default true. */
  namespaced?: boolean;
  shortNames?: string[];
  description: string;
  /** Checks that the CRD cannot express (`refine`) are made by the operator, and give `InvalidSpec`. */
  spec: z.ZodType<Spec>;
  /** The status fields of this kind, beside the common ones. */
  status?: z.ZodObject & z.ZodType<Status>;
  /** Columns of `kubectl get`. Default: Ready, Status and Age. */
  columns?: { name: string; type: string; jsonPath: string; description?: string; priority?: number }[];
  /** The paths that `kubectl scale` and autoscalers use. */
  scale?: { specReplicasPath: string; statusReplicasPath: string; labelSelectorPath: string };
  /** CEL rules on the whole object. */
  rules?: { rule: string; message: string; fieldPath?: string; optionalOldSelf?: boolean }[];
}

export type ResourceKind<Spec = unknown, Status = object> = Kind<Resource<Status>> &
  ResourceOptions<Spec, Status>;

/** Declares a custom resource: the one source of its types, its CRD and its validation. */
export function defineResource<Spec, Status = object>(
  options: ResourceOptions<Spec, Status>,
): ResourceKind<Spec, Status> {
  return { namespaced: true, ...options };
}

function fieldPath(path: PropertyKey[]): string {
  const step = (part: PropertyKey): string =>
    typeof part === 'string' && /^[A-Za-z]\w*$/.test(part) ? `.${part}` : `[${JSON.stringify(part)}]`;
  return `spec${path.map(step).join('')}`;
}

function faultsOf(issue: z.core.$ZodIssue): string[] {
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => `${fieldPath([...issue.path, key])}: unknown field`);
  }
  const cause = issue.code === 'invalid_key' ? (issue.issues[0] ?? issue) : issue;
  return [`${fieldPath(issue.path)}: ${cause.message}`];
}

/** The spec with its defaults filled in. Throws `InvalidSpec`, naming each faulty field. */
export function parseSpec<Spec>(schema: z.ZodType<Spec>, spec: unknown): Spec {
  const result = schema.safeParse(spec);
  if (!result.success) throw new InvalidSpec(result.error.issues.flatMap(faultsOf));
  return result.data;
}
