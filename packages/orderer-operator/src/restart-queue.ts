import * as z from 'zod';

export const QUEUE_NAME = 'orderer-restart-config';
export const QUEUE_KEY = 'restart-config.yaml';
const LOGGED = 10;

const entry = z.object({
  CRName: z.string(),
  Reason: z.string().default(''),
  Status: z.string().default('pending'),
  PodName: z.string().default(''),
  LastCheckedTimestamp: z.string().default(''),
  CheckUntilTimestamp: z.string().default(''),
  /** The reasons that no state shows, such as a restart action. Absent, as from the Go operator, it is all. */
  Requested: z.string().optional(),
  /** The stamp that the pod template gets. While the template lacks it, the restart has yet to begin. */
  RestartedAt: z.string().optional(),
  /** Set once a leader has let others go first. */
  Yielded: z.boolean().optional(),
});
/** With no prototype, since a node or an MSP may be named `constructor`. */
const lists = z
  .preprocess(
    (record) => Object.entries(record ?? {}),
    z.array(z.tuple([z.string(), z.array(entry).nullable()])),
  )
  .prefault({})
  .transform((pairs) => {
    const record = Object.fromEntries(pairs.map(([name, list]) => [name, list ?? []]));
    return Object.setPrototypeOf(record, null) as typeof record;
  });
const state = z.object({ Queues: lists, Log: lists });

export type Entry = z.infer<typeof entry>;
/** The restarts of one namespace: queued by MSP, and logged by node. */
export type Restarts = z.infer<typeof state>;

/** What cannot be read is empty: pending restarts are found again from the nodes' state. */
export function parseRestarts(json: string): Restarts {
  try {
    return state.parse(JSON.parse(json));
  } catch {
    return state.parse({});
  }
}

const requests = z.object({
  Instances: z.record(
    z.string(),
    z.object({ Requests: z.record(z.string(), z.object({ Status: z.string() })).nullish() }),
  ),
});

/** The reasons for which the Go operator still meant to restart a node, from its `operator-config`. */
export function inheritedRequests(json: string, node: string): string[] {
  try {
    const own = requests.parse(JSON.parse(json)).Instances[node]?.Requests ?? {};
    return Object.keys(own).filter((reason) => own[reason]?.Status === 'pending');
  } catch {
    return [];
  }
}

export const goTime = (time: number): string =>
  new Date(time).toISOString().replace('T', ' ').replace('Z', ' +0000 UTC');
/** Zero for anything else. */
export const parseGoTime = (text: string): number =>
  Date.parse(text.replace(/^(\S+) (\S+) ([-+]\d\d)(\d\d).*/, '$1T$2$3:$4')) || 0;

export const reasonsIn = (text: string): string[] => text.split(/[,~]/).filter(Boolean);
export const entriesOf = ({ Queues }: Restarts): Entry[] => Object.values(Queues).flat();
export const findEntry = (
  restarts: Restarts,
  node: string,
  status: 'pending' | 'waiting',
): Entry | undefined =>
  entriesOf(restarts).find(({ CRName, Status }) => CRName === node && Status === status);

/** Takes an entry off its queue, and with an outcome puts it in the log. */
export function finish(
  restarts: Restarts,
  done: Entry,
  outcome?: 'completed' | 'expired',
  now = Date.now(),
): void {
  for (const [msp, queue] of Object.entries(restarts.Queues))
    restarts.Queues[msp] = queue.filter((other) => other !== done);
  if (!outcome) return;
  const logged = { ...done, Status: outcome, LastCheckedTimestamp: goTime(now) };
  restarts.Log[done.CRName] = [...(restarts.Log[done.CRName] ?? []), logged].slice(-LOGGED);
}

/** Expires overdue restarts, and forgets nodes that are gone. */
export function tidy(restarts: Restarts, exists: (node: string) => boolean, now: number): void {
  for (const each of entriesOf(restarts)) {
    if (!exists(each.CRName) || !['pending', 'waiting'].includes(each.Status)) finish(restarts, each);
    else if (each.Status === 'waiting' && now >= parseGoTime(each.CheckUntilTimestamp))
      finish(restarts, each, 'expired', now);
  }
  for (const node of Object.keys(restarts.Log)) if (!exists(node)) delete restarts.Log[node];
}

/** The reasons on a node's pending entries that only those entries remember. */
const requestedOf = (restarts: Restarts, node: string): string[] =>
  entriesOf(restarts)
    .filter(({ CRName, Status }) => CRName === node && Status === 'pending')
    .flatMap(({ Requested, Reason }) => reasonsIn(Requested ?? Reason));

/** Leaves the node one pending entry with all its reasons, in the place of its first; with no reason, none. */
export function enqueue(
  restarts: Restarts,
  { node, msp, derived, requested }: { node: string; msp: string; derived: string[]; requested: string[] },
  now: number,
): Entry | undefined {
  const remembered = [...new Set([...requestedOf(restarts, node), ...requested])];
  const Reason = [...new Set([...derived, ...remembered])].join();
  const own = entriesOf(restarts).filter(({ CRName, Status }) => CRName === node && Status === 'pending');
  for (const surplus of own.slice(Reason ? 1 : 0)) finish(restarts, surplus);
  if (!Reason) return undefined;
  const kept = own[0] ?? entry.parse({ CRName: node, LastCheckedTimestamp: goTime(now) });
  if (!own[0]) (restarts.Queues[msp] ??= []).push(kept);
  return Object.assign(kept, { Reason, Requested: remembered.join() });
}

/** When a node may next restart for this reason. */
export function earliestRepeat(restarts: Restarts, node: string, reason: string, waitMs: number): number {
  if (reason === 'restartAction' || reason === 'specUpdate') return 0;
  const last = restarts.Log[node]?.findLast(({ Reason }) => reasonsIn(Reason).includes(reason));
  return last ? parseGoTime(last.LastCheckedTimestamp) + waitMs : 0;
}
