import { expect, test } from 'vitest';
import { appendBackup, readBackup } from './backup.ts';

const identity = (cert: string) => ({ cert, key: 'key', roots: ['root'], intermediates: [], admins: [] });

test('a backup keeps the newest ten, and does not repeat its last entry', () => {
  const file = Array.from({ length: 12 }, (_item, index) => identity(`cert${index}`)).reduce(
    appendBackup,
    undefined,
  );
  expect(readBackup(file).map(({ cert }) => cert)).toEqual(
    [2, 3, 4, 5, 6, 7, 8, 9, 10, 11].map((index) => `cert${index}`),
  );
  expect(appendBackup(file, identity('cert11'))).toBe(file);
  expect(readBackup(appendBackup(file, { ...identity('cert11'), admins: ['admin'] }))[0].cert).toBe('cert2');
});
