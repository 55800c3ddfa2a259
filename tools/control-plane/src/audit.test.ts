import { appendFile, mkdtempDisposable, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { followAudit } from './audit.ts';

const line = (name: string) =>
  `${JSON.stringify({ user: { username: 'admin' }, verb: 'get', objectRef: { resource: 'pods', name } })}\n`;

test('reports each entry once, across half-written lines and overlapping calls', async () => {
  await using dir = await mkdtempDisposable(join(tmpdir(), 'audit-'));
  const path = join(dir.path, 'audit.log');
  const audit = followAudit(path);
  const names = async () => (await audit()).map((entry) => entry.name);

  await writeFile(path, line('ä') + line('b').slice(0, 20));
  expect(await Promise.all([names(), names()])).toEqual([['ä'], ['ä']]);

  await appendFile(path, line('b').slice(20));
  expect(await names()).toEqual(['ä', 'b']);
});
