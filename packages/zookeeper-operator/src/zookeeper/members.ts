/** One `server.<id>=` line of ZooKeeper's dynamic configuration. */
export interface Member {
  id: number;
  host: string;
  quorumPort: number;
  electionPort: number;
  role: 'participant' | 'observer';
  /** 0 where the line names none. */
  clientPort: number;
}

/** The committed member list. Its version, not the znode's, is what guards a reconfig. */
export interface MemberList {
  members: Member[];
  version: bigint;
}

// The server echoes the client port with an address before it.
const LINE = /^server\.(\d+)=([^\s;]+):(\d+):(\d+):(participant|observer)(?:;(?:\S*:)?(\d+))?$/gm;

export function memberLine({ id, host, quorumPort, electionPort, role, clientPort }: Member): string {
  return `server.${id}=${host}:${quorumPort}:${electionPort}:${role}${clientPort ? `;${clientPort}` : ''}`;
}

/** The member lines among any others, by id. */
export function parseMembers(text: string): Member[] {
  return [...text.matchAll(LINE)]
    .map(([, id, host = '', quorumPort, electionPort, role, clientPort]) => ({
      id: Number(id),
      host,
      quorumPort: Number(quorumPort),
      electionPort: Number(electionPort),
      role: role as Member['role'],
      clientPort: Number(clientPort ?? 0),
    }))
    .sort((a, b) => a.id - b.id);
}

/** Reads the config znode, or the reply to `conf`. */
export function parseMemberList(text: string): MemberList {
  const members = parseMembers(text);
  const version = /^version=([\da-f]+)$/m.exec(text)?.[1];
  // Acting on a list with a line missing could remove a majority.
  const whole = members.length > 0 && members.length === text.match(/^server\./gm)?.length;
  if (!version || !whole) throw new Error('the member list is not in a known format');
  return { members, version: BigInt(`0x${version}`) };
}

export function voterIds(members: Member[]): number[] {
  return members.filter(({ role }) => role === 'participant').map(({ id }) => id);
}
