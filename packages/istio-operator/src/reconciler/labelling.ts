import {
  Failure,
  hasCode,
  messageOf,
  unless,
  type Client,
  type KubeObject,
  type Metadata,
} from '@quintet/shared-k8s';
import { kinds } from '../api/kinds.ts';
import { changes, type LabelPatch } from '../namespaces.ts';
import { settle } from './holding.ts';

/** Gives each namespace the labels that `wanted` asks for, where it lacks them. */
export async function relabel(
  client: Client,
  namespaces: KubeObject[],
  wanted: (metadata: Metadata) => LabelPatch,
): Promise<void> {
  const patches = namespaces.map(async ({ metadata }) => {
    const labels = wanted(metadata);
    if (metadata.deletionTimestamp || !changes(labels, metadata.labels)) return;
    const patch = { metadata: { resourceVersion: metadata.resourceVersion, labels } };
    await unless([404], client.patch(kinds.Namespace, metadata, patch)).catch((cause: unknown) => {
      throw hasCode(cause, 409)
        ? cause
        : new Failure('LabellingFailed', `namespace ${metadata.name}: ${messageOf(cause)}`, { cause });
    });
  });
  await settle(patches);
}
