import { OPERATOR_USER } from '../zookeeper/admin.ts';
import { BadEntry } from './certificates.ts';

const MAX_USERS = 256;
const MAX_PASSWORD = 256;

function entryOf(user: string, stored: string): string {
  // ZooKeeper lets a SASL user named "super" past every ACL.
  if (user === 'super' || user === OPERATOR_USER) throw new BadEntry(user, 'is a reserved user name');
  // A password that was saved as a file ends in a line break.
  const password = stored.replace(/^\uFEFF/, '').replace(/\r?\n$/, '');
  if (!/^[ -~]+$/.test(password) || password.length > MAX_PASSWORD)
    throw new BadEntry(user, `must hold 1 to ${MAX_PASSWORD} printable ASCII characters`);
  if (password.includes('${')) throw new BadEntry(user, 'may not hold "${", which Java would expand');
  return `user_${user}=${JSON.stringify(password)}`;
}

/** The JAAS file that lists the users of a Secret, and the operator. Throws `BadEntry`. */
export function loginFile(passwords: Record<string, string>, operatorPassword: string): string {
  const users = Object.keys(passwords).sort();
  if (users.length === 0 || users.length > MAX_USERS)
    throw new BadEntry('data', `must hold 1 to ${MAX_USERS} users`);
  const entries = [
    `user_${OPERATOR_USER}=${JSON.stringify(operatorPassword)}`,
    ...users.map((user) => entryOf(user, passwords[user] ?? '')),
  ];
  return `Server {\n  org.apache.zookeeper.server.auth.DigestLoginModule required\n  ${entries.join('\n  ')};\n};\n`;
}
