import { messageOf } from '@quintet/shared-k8s';
import type { MemberList } from './members.ts';
import {
  BAD_VERSION,
  ConnectionLost,
  KeeperError,
  NO_NODE,
  NODE_EXISTS,
  Session,
  type MemberChange,
} from './session.ts';
import type { Endpoint } from './socket.ts';

const ROOT = '/zookeeper-operator';
export const OPERATOR_USER = 'quintet-operator';

export interface Order {
  endpoint: Endpoint;
  /** Of the super user. Servers that the image's scripts start have none. */
  password: string | undefined;
  /** The server knows the operator as a SASL user, and may serve nobody else. */
  sasl?: boolean;
  /** The resource's name, which names its size znode. */
  name: string;
  size: number;
  /** The version of the member list that the order was decided on. */
  version: bigint;
  change?: MemberChange | undefined;
}

export interface Receipt {
  list: MemberList;
  /** The ensemble's last transaction once this session has closed, if nobody else wrote meanwhile. */
  zxid: bigint;
}

const hasCode = (error: unknown, code: number): boolean =>
  error instanceof KeeperError && error.code === code;

function step<T>(name: string, task: Promise<T>): Promise<T> {
  return task.catch((error: unknown) => {
    throw new Error(`${name} failed: ${messageOf(error)}`, { cause: error });
  });
}

async function ensureSize(session: Session, { name, size }: Order): Promise<void> {
  const path = `${ROOT}/${name}`;
  const data = `CLUSTER_SIZE=${size}`;
  try {
    if ((await session.read(path)) !== data) await session.write(path, data);
  } catch (missing) {
    if (!hasCode(missing, NO_NODE)) throw missing;
    await session.create(ROOT).catch((error: unknown) => {
      if (!hasCode(error, NODE_EXISTS)) throw error;
    });
    await session.create(path, data);
  }
}

async function authenticate(session: Session, { password, sasl }: Order): Promise<void> {
  if (password === undefined) return;
  if (sasl) await session.logIn(OPERATOR_USER, password);
  await session.authenticate('super', password);
}

/** The server takes a line with no client port only as part of a whole list. */
function accepted(change: MemberChange, { members }: MemberList): MemberChange {
  if (!('join' in change) || change.join.clientPort) return change;
  return { members: [...members.filter(({ id }) => id !== change.join.id), change.join] };
}

async function reconfig(
  session: Session,
  change: MemberChange,
  before: MemberList,
): Promise<MemberList | undefined> {
  try {
    return await session.reconfig(accepted(change, before), before.version);
  } catch (error) {
    // Removing the leader closes the connection although the change is committed.
    if (error instanceof ConnectionLost || hasCode(error, BAD_VERSION)) return undefined;
    throw error;
  }
}

/**
 * Writes the size znode if it is wrong, then makes the change of membership. Undefined means that the
 * member list must be read again. An error names the step that failed.
 */
export async function carryOut(order: Order): Promise<Receipt | undefined> {
  const session = await step('connecting', Session.open(order.endpoint));
  try {
    await step('authenticating', authenticate(session, order));
    const before = await step('reading the member list', session.memberList());
    if (before.version !== order.version) return undefined;
    await step('writing the size znode', ensureSize(session, order));
    const list = order.change ? await step('reconfig', reconfig(session, order.change, before)) : before;
    return list && { list, zxid: session.zxid + 1n };
  } finally {
    await session.close();
  }
}
