import { hasDrifted, kinds, type Deployment, type KubeObject } from '@quintet/shared-k8s';
import { INPUTS, inputsOf, type Inputs } from '../inputs.ts';
import type { Material } from '../resources/blueprint.ts';
import { configConfigMap, envConfigMap } from '../resources/config-maps.ts';
import { deploymentOf, RESTARTED_AT, templateOf } from '../resources/deployment.ts';
import type { Context } from './context.ts';
import { all, keep } from './ownership.ts';

/** When a Deployment was last restarted. */
export const stampOf = (deployment: Deployment | undefined): string | undefined =>
  deployment?.spec?.template.metadata?.annotations?.[RESTARTED_AT];

/** The objects that a pod is started from, which change together. */
export class Workload {
  readonly inputs: Inputs;
  readonly #context: Context;
  readonly material: Material;
  readonly #applied: KubeObject;
  readonly #configs: KubeObject[];

  /** `applied` is any child that the runtime has applied. */
  constructor(context: Context, material: Material, applied: KubeObject) {
    const { node, vault } = context;
    this.#context = context;
    this.#applied = applied;
    this.material = material;
    this.#configs = [envConfigMap(node, material), configConfigMap(node, material)];
    this.inputs = {
      ...inputsOf(node, material, vault.text(`${node.name}-hsm-pin`, 'pin')),
      defaulted: context.running?.defaulted,
    };
  }

  async apply(restartedAt: string | undefined): Promise<void> {
    const { children } = this.#context.pass;
    await children.applyAll(this.#configs);
    await children.apply(this.#deployment(restartedAt));
  }

  /** Whether someone has edited a field of ours in the pod template. */
  isEdited(live: Deployment): boolean {
    const { metadata, spec, ...type } = this.#deployment(undefined);
    return hasDrifted(
      { ...type, metadata: { name: metadata.name }, spec: { template: spec?.template } } as KubeObject,
      live,
    );
  }

  /** Does what needs no restart. `held`: the ConfigMaps must stay as the running pod needs them. */
  async maintain(live: Deployment, held: boolean): Promise<void> {
    const { pass, node } = this.#context;
    const replicas = node.spec.replicas ?? 1;
    if (held) await all(this.#configs.map((config) => keep(pass, kinds.ConfigMap, config, this.#applied)));
    else await pass.children.applyAll(this.#configs);
    if (live.spec?.replicas !== replicas)
      await pass.client.patch(kinds.Deployment, live.metadata, {
        metadata: { resourceVersion: live.metadata.resourceVersion },
        spec: { replicas },
      });
  }

  #deployment(restartedAt: string | undefined): Deployment {
    const { node } = this.#context;
    const annotations = { [INPUTS]: JSON.stringify(this.inputs) };
    return deploymentOf(node, templateOf(node, this.material), { annotations, restartedAt });
  }
}
