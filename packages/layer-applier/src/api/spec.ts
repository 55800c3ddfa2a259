import path from 'node:path';
import { duration, InvalidSpec, type Kind } from '@quintet/shared-k8s';
import * as z from 'zod';
import { gitRepository, SOURCE_GROUP, sourceKinds, type FluxSource } from '../flux/kinds.ts';
import { dependencyFault, K8S_VERSION, parseDependency } from './versions.ts';

const MINUTE = 60_000;
const MAX_LABEL_LENGTH = 63;

// Kraan's CRD has no defaults and next to no rules. These are kept out of ours as well, so that stored
// layers stay writable and tools that compare them with Git see no difference.

const minuteByDefault = duration.optional().transform((ms) => ms ?? MINUTE);

const kind = z
  .string()
  .optional()
  .transform((text, context): Kind<FluxSource> => {
    const found = sourceKinds.find((each) =>
      [each.kind, `${each.plural}.${SOURCE_GROUP}`].includes(text || gitRepository.kind),
    );
    if (!found) context.addIssue(`expected one of ${sourceKinds.map((each) => each.kind).join(', ')}`);
    return found ?? gitRepository;
  });

const source = z.strictObject({
  kind: kind.describe('GitRepository (the default), OCIRepository, Bucket or ExternalArtifact.'),
  name: z.string().refine(Boolean, 'must not be empty').describe('The name of the Flux source.'),
  namespace: z.string().optional().describe("Its namespace. Default: the operator's."),
  path: z
    .string()
    .regex(/^\.\//, 'must start with ./')
    .refine((text) => path.posix.normalize(text).split('/')[0] !== '..', 'must not leave the artifact')
    .describe('The directory in the artifact; ./ is its root.'),
});

const dependency = z.string().transform((text, context) => {
  const parsed = parseDependency(text);
  const fault = dependencyFault(parsed);
  if (fault) context.addIssue(fault);
  return parsed;
});

const prereqs = z.strictObject({
  k8sVersion: z
    .string()
    .refine((text) => text === '' || K8S_VERSION.test(text), 'expected a version such as v1.30 or 1.30.2')
    .optional()
    .describe('The lowest Kubernetes version that the layer is applied to.'),
  dependsOn: z
    .array(dependency)
    .optional()
    .describe('Layers that must be Deployed first: name, name@version, or a range such as name@>=1.2.'),
});

export const spec = z
  .strictObject({
    version: z.string().describe('Any text. Other layers name it in dependsOn.'),
    source: source.describe("Where the layer's manifests are."),
    prereqs: prereqs.optional().describe('What the layer waits for.'),
    hold: z.boolean().optional().describe('Freezes the layer and suspends its releases.'),
    interval: minuteByDefault.describe(
      'How long another layer may adopt a removed object, and how often a wait is checked again. Default 1m.',
    ),
    timeout: minuteByDefault.describe(
      'How long applying or pruning may take before the layer is Failed. Default 1m.',
    ),
    manage: z
      .enum(['Helm', 'All'])
      .optional()
      .describe('Helm (the default) applies HelmReleases and HelmRepositories. All applies every kind.'),
    allowEmpty: z.boolean().optional().describe('Takes an empty or missing directory to mean no releases.'),
    maxPrune: z
      .int()
      .min(0)
      .optional()
      .describe('The most objects that a revision may remove without approval. Default: any number.'),
    dryRun: z
      .boolean()
      .optional()
      .describe('Writes nothing, and reports in status.preview what would change.'),
  })
  .describe('The layer as wanted.');

export type Spec = z.output<typeof spec>;

/** The times that deletion goes by, which must work even where the rest of the spec is invalid. */
export const timing = z.object({
  interval: minuteByDefault.catch(MINUTE),
  timeout: minuteByDefault.catch(MINUTE),
});

export function validateName(name: string): void {
  if (name.length > MAX_LABEL_LENGTH)
    throw new InvalidSpec([`metadata.name: must fit a label, so at most ${MAX_LABEL_LENGTH} characters`]);
}
