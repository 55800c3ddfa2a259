import {
  conditionOf,
  hasDrifted,
  kinds,
  timestamp,
  type Deployment,
  type KubeObject,
} from '@quintet/shared-k8s';
import { changesTemplate, INPUTS, inputsOf, reasonsBetween, type Inputs } from '../inputs.ts';
import { validityOf } from '../pki/identity.ts';
import type { Material } from '../resources/blueprint.ts';
import { configConfigMap, envConfigMap } from '../resources/config-maps.ts';
import { deploymentOf, RESTARTED_AT, templateOf } from '../resources/deployment.ts';
import {
  earliestRepeat,
  enqueue,
  findEntry,
  finish,
  goTime,
  parseGoTime,
  reasonsIn,
  tidy,
  type Entry,
  type Restarts,
} from '../restart-queue.ts';
import { CONSENTER_UPDATE } from './channels.ts';
import type { Context } from './context.ts';
import { all, keep } from './ownership.ts';
import { namespaceOf, podsOf, readyPodOf } from './surroundings.ts';
import { takeOver } from './takeover.ts';
import { awaitTurn, openQueue, progressOf, type Wait } from './turn.ts';

/** Where a node's Deployment stands after a pass. */
export interface Rollout {
  /** The Fabric version in it. */
  version: string;
  wait?: Wait | undefined;
  /** Its pod has yet to start with another key or host. */
  changing: boolean;
  /** A restart has just been completed. */
  restarted: boolean;
}

const stampOf = (deployment: Deployment | undefined): string | undefined =>
  deployment?.spec?.template.metadata?.annotations?.[RESTARTED_AT];

/** The objects that a pod is started from, which change together. */
class Workload {
  readonly inputs: Inputs;
  readonly #context: Context;
  readonly #material: Material;
  readonly #configs: KubeObject[];

  constructor(context: Context, material: Material, running: Inputs | undefined) {
    const { node, vault } = context;
    this.#context = context;
    this.#material = material;
    this.#configs = [envConfigMap(node, material), configConfigMap(node, material)];
    this.inputs = {
      ...inputsOf(node, material, vault.text(`${node.name}-hsm-pin`, 'pin')),
      defaulted: running?.defaulted,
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
  async maintain(live: Deployment, held: boolean, applied: KubeObject): Promise<void> {
    const { pass, node } = this.#context;
    const replicas = node.spec.replicas ?? 1;
    if (held) await all(this.#configs.map((config) => keep(pass, kinds.ConfigMap, config, applied)));
    else await pass.children.applyAll(this.#configs);
    if (live.spec?.replicas !== replicas)
      await pass.client.patch(kinds.Deployment, live.metadata, { spec: { replicas } });
  }

  #deployment(restartedAt: string | undefined): Deployment {
    const { node } = this.#context;
    const annotations = { [INPUTS]: JSON.stringify(this.inputs) };
    return deploymentOf(node, templateOf(node, this.#material), { annotations, restartedAt });
  }
}

/** Why none of these reasons may restart a Ready node yet. */
function holdOf(
  { pass, node }: Context,
  restarts: Restarts,
  reasons: string[],
  { ecert }: Material,
): Wait | undefined {
  const { waittime, disable } = node.settings.restart;
  const wait = (reason: Wait['reason'], cause: string): Wait => ({
    reason,
    message: `${reasons.join()}: ${cause}`,
  });
  const allowed = disable.components ? reasons.filter(changesTemplate) : reasons;
  if (allowed.length === 0) return wait('Disabled', 'restart.disable.components is set');
  if (!readyPodOf(pass, node.name)) return undefined;
  if (validityOf(ecert.cert).to <= Date.now())
    return wait('CertificateExpired', 'the orderer would not start with its expired ecert');
  const earliest = Math.min(
    ...allowed.map((reason) => earliestRepeat(restarts, node.name, reason, waittime)),
  );
  if (earliest <= Date.now()) return undefined;
  pass.recheckIn(earliest - Date.now());
  return wait('TooSoon', `restart.waitTime ends at ${timestamp(new Date(earliest))}`);
}

/** Marks an entry as under way, in place of any earlier restart of the node that never ended. */
function begin({ pass, node }: Context, restarts: Restarts, entry: Entry): void {
  const earlier = findEntry(restarts, node.name, 'waiting');
  if (earlier) finish(restarts, earlier, 'expired');
  const now = Date.now();
  Object.assign(entry, {
    Status: 'waiting',
    PodName: (readyPodOf(pass, node.name) ?? podsOf(pass, node.name).at(-1))?.metadata.name ?? '',
    RestartedAt: new Date(now).toISOString(),
    LastCheckedTimestamp: goTime(now),
    CheckUntilTimestamp: goTime(now + node.settings.restart.timeout),
  });
}

async function roll(
  context: Context,
  live: Deployment,
  running: Inputs,
  parts: { material: Material; applied: KubeObject },
): Promise<Rollout> {
  const { pass, node, accepted } = context;
  const workload = new Workload(context, parts.material, running);
  const { restarts, save } = openQueue(pass);
  const changing = running.consenter !== workload.inputs.consenter;
  const start = async (entry: Entry): Promise<Rollout> => {
    await workload.apply(entry.RestartedAt);
    pass.report.event('Normal', 'Restarting', `restarting for ${entry.Reason}`);
    pass.recheckIn(0);
    const wait: Wait = { reason: 'Restarting', message: `${entry.Reason}: waiting for the new pod` };
    return { version: node.spec.version, wait, changing, restarted: false };
  };

  const known = (name: string): boolean =>
    Boolean(pass.resources.get({ namespace: namespaceOf(pass), name }));
  const underWay = findEntry(restarts, node.name, 'waiting');
  const isOverdue = underWay && parseGoTime(underWay.CheckUntilTimestamp) <= Date.now();
  if (underWay?.RestartedAt && !isOverdue && (stampOf(live) ?? '') < underWay.RestartedAt)
    return start(underWay);
  const isStopped = node.spec.replicas === 0;
  const progress = underWay && !isStopped ? await progressOf(context, restarts, underWay) : undefined;
  if (underWay && !progress) finish(restarts, underWay, 'completed');
  if (progress && isOverdue) pass.report.event('Warning', 'RestartTimedOut', progress.message);
  if (underWay && progress && !isOverdue)
    pass.recheckIn(parseGoTime(underWay.CheckUntilTimestamp) - Date.now());

  const derived = reasonsBetween(running, workload.inputs);
  if (derived.length === 0 && !running.adopted && workload.isEdited(live)) derived.push('specUpdate');
  const requested = accepted && pass.spec.action?.restart ? ['restartAction'] : [];
  const entry = enqueue(
    restarts,
    { node: node.name, msp: node.spec.mspID ?? '', derived, requested },
    Date.now(),
  );
  if (entry || underWay) tidy(restarts, known, Date.now());
  // The flag is cleared only once the queue remembers it, and before the restart that would be repeated for it.
  if (requested.length > 0) await save().then(() => pass.patch({ spec: { action: { restart: null } } }));

  const result = { version: running.version, changing, restarted: Boolean(underWay && !progress) };
  if (!entry) {
    await save();
    if (running.adopted) await workload.maintain(live, true, parts.applied);
    else await workload.apply(stampOf(live));
    return { ...result, version: node.spec.version, wait: isOverdue ? undefined : progress };
  }
  if (isStopped) {
    await workload.apply(stampOf(live));
    finish(restarts, entry);
    await save();
    return { ...result, version: node.spec.version };
  }
  const wait = await waitOf(context, restarts, entry, { material: parts.material, changing });
  if (!wait) begin(context, restarts, entry);
  await save();
  if (!wait) return start(entry);
  await workload.maintain(live, Boolean(running.adopted) || derived.some(changesTemplate), parts.applied);
  return { ...result, wait };
}

async function waitOf(
  context: Context,
  restarts: Restarts,
  entry: Entry,
  { material, changing }: { material: Material; changing: boolean },
): Promise<Wait | undefined> {
  const { pass, node } = context;
  // Siblings judge the quorum by this condition, so it must be stored before the node stops.
  if (changing && conditionOf(pass.resource, CONSENTER_UPDATE)?.status !== 'True') {
    pass.recheckIn(0);
    return { reason: 'Queued', message: entry.Reason };
  }
  const hold = holdOf(context, restarts, reasonsIn(entry.Reason), material);
  return hold ?? (readyPodOf(pass, node.name) && awaitTurn(context, restarts, entry));
}

/** Creates the Deployment, or takes it towards the spec at the node's turn. `applied` is any child already applied. */
export async function rollOut(context: Context, material: Material, applied: KubeObject): Promise<Rollout> {
  const { deployment, running, node } = context;
  if (!deployment) {
    await new Workload(context, material, undefined).apply(undefined);
    return { version: node.spec.version, changing: false, restarted: false };
  }
  const taken = running
    ? { live: deployment, running }
    : await takeOver(context, deployment, material, applied);
  return roll(context, taken.live, taken.running, { material, applied });
}
