import { conditionOf, fromBase64, kinds, toBase64 } from '@quintet/shared-k8s';
import type { OrdererPass } from '../api/ibp-orderer.ts';
import { isBft } from '../api/spec.ts';
import { changesTemplate } from '../inputs.ts';
import { lagging, quorumRisk } from '../quorum.ts';
import {
  parseGoTime,
  parseRestarts,
  QUEUE_KEY,
  QUEUE_NAME,
  reasonsIn,
  type Entry,
  type Restarts,
} from '../restart-queue.ts';
import { askNode, askSiblings } from './channels.ts';
import type { Context } from './context.ts';
import { namespaceOf, podsOf, readyPodOf, siblingsOf } from './surroundings.ts';
import { queues } from './watches.ts';

/** Siblings' reasons usually arise within moments of each other, so a leader waits this long for them. */
const LEADER_GRACE_MS = 5000;
/** A pod turns Ready before its admin endpoint listens. */
const ADMIN_GRACE_MS = 60_000;
const POLL_MS = 1000;
const HELD_POLL_MS = 5000;

/** What a restart waits for. */
export interface Wait {
  reason:
    | 'Queued'
    | 'Restarting'
    | 'QuorumAtRisk'
    | 'RolloutHalted'
    | 'CertificateExpired'
    | 'TooSoon'
    | 'Disabled';
  message: string;
}

/** The namespace's restarts. `save` fails if anyone else has changed them, which is what makes a turn exclusive. */
export interface Queue {
  restarts: Restarts;
  save: () => Promise<void>;
}

export function openQueue(pass: OrdererPass): Queue {
  const metadata = { namespace: namespaceOf(pass), name: QUEUE_NAME };
  let live = pass.cache(queues).get(metadata);
  const restarts = parseRestarts(fromBase64(live?.binaryData?.[QUEUE_KEY] ?? ''));
  let saved = JSON.stringify(restarts);
  const save = async (): Promise<void> => {
    if (saved === (saved = JSON.stringify(restarts))) return;
    const binaryData = { [QUEUE_KEY]: toBase64(saved) };
    live = live
      ? await pass.client.patch(kinds.ConfigMap, metadata, {
          metadata: { resourceVersion: live.metadata.resourceVersion },
          binaryData,
        })
      : await pass.client.create(kinds.ConfigMap, {
          apiVersion: 'v1',
          kind: 'ConfigMap',
          metadata,
          binaryData,
        });
  };
  return { restarts, save };
}

/** What a restart under way still waits for. Undefined once it is complete. */
export async function progressOf(
  { pass, node }: Context,
  restarts: Restarts,
  entry: Entry,
): Promise<Wait | undefined> {
  const waitFor = (what: string): Wait => ({
    reason: 'Restarting',
    message: `${entry.Reason}: waiting for ${what}`,
  });
  const pod = readyPodOf(pass, node.name);
  if (!pod || pod.metadata.name === entry.PodName || podsOf(pass, node.name).length > 1)
    return waitFor('the new pod');
  const siblings = await askSiblings(pass, restarts);
  const own = await askNode(pass, node.name, true);
  const readyForMs = Date.now() - Date.parse(pod.status?.conditions?.[0]?.lastTransitionTime ?? '');
  const known = readyForMs < ADMIN_GRACE_MS ? (pass.resource.status?.channels ?? []) : [];
  const behind = own ? lagging(own, siblings) : known.map(({ name }) => name);
  if (behind.length === 0) return undefined;
  pass.recheckIn(POLL_MS);
  return waitFor(`channel ${behind.join(', ')}`);
}

/** Whether a queued node would take its turn. One that is held, paused or failing must not block those behind it. */
function isContending({ resources, resource }: OrdererPass, { CRName }: Entry): boolean {
  const other = resources.get({ namespace: resource.metadata.namespace, name: CRName });
  const pending = conditionOf(other, 'RestartPending');
  const isHeld = pending?.status === 'True' && !['Queued', 'Restarting'].includes(pending.reason ?? '');
  return Boolean(other) && !isHeld && other?.status?.type !== 'Error' && !conditionOf(other, 'Paused');
}

/** A sibling that has not come back from a change of the kind that may be the same on every node. */
function casualtyOf(pass: OrdererPass, restarts: Restarts, entry: Entry): string | undefined {
  const spreads = ({ Reason }: Entry): boolean =>
    reasonsIn(Reason).some(
      (reason) => changesTemplate(reason) || reason === 'configOverride' || reason === 'nodeOU',
    );
  if (!spreads(entry)) return undefined;
  const isCasualty = (name: string): boolean => {
    const last = restarts.Log[name]?.at(-1);
    return last !== undefined && spreads(last) && !readyPodOf(pass, name);
  };
  return siblingsOf(pass)
    .filter(({ status }) => status?.reason !== 'scaledToZero')
    .map(({ metadata }) => metadata.name)
    .find(isCasualty);
}

/** Why a Ready node may not stop yet. Undefined when its turn has come. A leader may move its entry back, once. */
export async function awaitTurn(
  { pass, node }: Context,
  restarts: Restarts,
  entry: Entry,
): Promise<Wait | undefined> {
  const wait = (reason: Wait['reason'], cause: string): Wait => ({
    reason,
    message: `${entry.Reason}: ${cause}`,
  });
  const queue = Object.values(restarts.Queues).find((each) => each.includes(entry)) ?? [];
  const place = queue.indexOf(entry);
  const ahead =
    queue.find(({ Status }) => Status === 'waiting') ??
    queue.slice(0, place).find((other) => isContending(pass, other));
  if (ahead) {
    if (ahead.Status === 'waiting') pass.recheckIn(parseGoTime(ahead.CheckUntilTimestamp) - Date.now());
    return wait('Queued', `waiting for ${ahead.CRName}`);
  }
  const casualty = casualtyOf(pass, restarts, entry);
  if (casualty) return wait('RolloutHalted', `${casualty} is not Ready after its own change`);

  const [own, siblings] = await Promise.all([askNode(pass, node.name, true), askSiblings(pass, restarts)]);
  const risk = quorumRisk(own, siblings, isBft(node.spec));
  if (risk) {
    if (own) pass.recheckIn(HELD_POLL_MS);
    return wait('QuorumAtRisk', risk);
  }
  if (!own?.leads || entry.Yielded || siblings.length === 0) return undefined;
  const graceMs = parseGoTime(entry.LastCheckedTimestamp) + LEADER_GRACE_MS - Date.now();
  if (graceMs <= 0) {
    entry.Yielded = true;
    queue.push(...queue.splice(place, 1));
  }
  pass.recheckIn(Math.max(0, graceMs));
  return wait('Queued', 'the leader goes last');
}
