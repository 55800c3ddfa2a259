import { cp, mkdtemp, rm } from 'node:fs/promises';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { ROOT } from '@quintet/test-kit';
import { execa } from 'execa';
import { afterAll } from 'vitest';

/** A folder outside the checkout, for one test file. Its `quintet` is a new Git repository of the working tree. */
export async function scratchCheckout() {
  const outside = await mkdtemp(path.join(tmpdir(), 'quintet-release-'));
  afterAll(() => rm(outside, { recursive: true }));
  const checkout = `${outside}/quintet`;
  const { stdout: files } = await execa({
    cwd: ROOT,
    lines: true,
  })`git ls-files --cached --others --exclude-standard`;
  for (const file of files.filter((each) => existsSync(`${ROOT}/${each}`)))
    await cp(`${ROOT}/${file}`, `${checkout}/${file}`, { verbatimSymlinks: true });

  const env = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' };
  const run = execa({ cwd: checkout, env });
  const commit = async () => {
    await run`git add --all`;
    await run`git -c user.name=Test -c user.email=test@example.com commit --allow-empty --message=Test`;
  };
  await run`git init --initial-branch=main`;
  await commit();
  await run`make setup`;
  return { outside, checkout, run, commit };
}
