import { fromBase64, kinds, type Deployment, type KubeObject } from '@quintet/shared-k8s';
import { INPUTS, inputsOf, type Inputs } from '../inputs.ts';
import type { Blueprint, Material } from '../resources/blueprint.ts';
import { enqueue, inheritedRequests, QUEUE_KEY } from '../restart-queue.ts';
import { blueprintFor, defaultedOf } from './admit.ts';
import type { Context } from './context.ts';
import { hold, managedLabel } from './ownership.ts';
import { openQueue } from './turn.ts';
import { SETTINGS_NAME } from './watches.ts';

/** The node as the Go operator last handled it, as far as that can be told. */
function lastHandled(context: Context): Blueprint {
  const { pass, node, recorded = node.spec } = context;
  const version = pass.resource.status?.versions?.reconciled || recorded.version;
  try {
    // What this operator fills in is no change by the user.
    const { hsmImage, hsmTag } = node.spec.images ?? {};
    return blueprintFor(context, { ...recorded, version, images: { hsmImage, hsmTag, ...recorded.images } });
  } catch {
    return node;
  }
}

/** Records what a running pod was started with, and queues the restarts it was still owed. Its template stays as it is. */
export async function takeOver(
  context: Context,
  deployment: Deployment,
  material: Material,
  applied: KubeObject,
): Promise<{ deployment: Deployment; running: Inputs }> {
  const { pass, node, vault } = context;
  const { name, namespace, spec } = node;
  const [shared, initConfig] = await Promise.all(
    [SETTINGS_NAME, `${name}-init-config`].map((each) =>
      pass.client.get(kinds.ConfigMap, { namespace, name: each }),
    ),
  );
  if (initConfig) await hold(pass, kinds.ConfigMap, initConfig, true);
  const { restarts, save } = openQueue(pass);
  const requested = inheritedRequests(fromBase64(shared?.binaryData?.[QUEUE_KEY] ?? ''), name);
  enqueue(restarts, { node: name, msp: spec.mspID ?? '', derived: [], requested }, Date.now());
  await save();

  const inputs = inputsOf(lastHandled(context), material, vault.text(`${name}-hsm-pin`, 'pin'));
  const running = { ...inputs, adopted: true, defaulted: defaultedOf(context) };
  await pass.client.patch(kinds.Deployment, deployment.metadata, {
    metadata: {
      uid: deployment.metadata.uid,
      labels: managedLabel(applied),
      annotations: { [INPUTS]: JSON.stringify(running) },
    },
  });
  return { deployment: pass.children.cached(kinds.Deployment, name) ?? deployment, running };
}
