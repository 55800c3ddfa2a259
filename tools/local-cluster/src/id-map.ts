import { readFile, writeFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { requireProgram } from '@quintet/debian';
import { execa } from 'execa';

const COUNT = 65_536;
/** Above the ranges that useradd and systemd hand out, so that no account shares these ids. */
const FIRST_ID_FOR_ROOT = 0x7000_0000;

/** Gives the new user namespace of `pid` ids 0 to 65535, none of which is the caller's or has any privilege outside. */
export async function mapIds(pid: number): Promise<void> {
  const user = userInfo();
  for (const kind of ['uid', 'gid']) {
    if (user.uid === 0) {
      await writeFile(`/proc/${pid}/${kind}_map`, `0 ${FIRST_ID_FOR_ROOT} ${COUNT}`);
    } else {
      await requireProgram(`new${kind}map`, 'install the uidmap package');
      const table = await readFile(`/etc/sub${kind}`, 'utf8').catch(() => '');
      await execa`new${kind}map ${pid} 0 ${firstSubordinateId(table, user)} ${COUNT}`;
    }
  }
}

/** The start of the user's first range in `/etc/subuid` or `/etc/subgid` that is large enough. */
export function firstSubordinateId(
  table: string,
  { username, uid }: { username: string; uid: number },
): number {
  const range = table
    .split('\n')
    .map((line) => line.split(':'))
    .find(([owner, , count]) => (owner === username || owner === String(uid)) && Number(count) >= COUNT);
  if (range) return Number(range[1]);
  throw new Error(
    `${username} needs ${COUNT} subordinate ids: add a free range with \`sudo usermod --add-subuids FIRST-LAST --add-subgids FIRST-LAST ${username}\`.`,
  );
}
