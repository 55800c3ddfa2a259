import { existsSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { toBase64 } from '@quintet/shared-k8s';
import { execa } from 'execa';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { applyCommand, joinCommand, quote } from './commands.ts';

/** Runs a command with a script in place of one program. */
async function run(command: string, program: string, script: string) {
  const folder = await mkdtemp(`${tmpdir()}/commands-`);
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(`${folder}/${program}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return execa('sh', { input: command, env: { PATH: `${folder}:${process.env.PATH}` }, reject: false });
}

test('any text is one word to the shell', async () => {
  const unit = fc.constantFrom(...'\'"\\$`!*;&|<>() \n\taé'.split(''));
  const texts = await fc.sample(fc.string({ unit }), { seed: 1, numRuns: 300 });
  const { stdout } = await execa('sh', { input: `printf '%s\\0' ${texts.map(quote).join(' ')}` });
  expect(stdout.split('\0').slice(0, -1)).toEqual(texts);
});

test('applies the CRDs, waits, applies the rest, and stops at the first failure', async () => {
  const command = applyCommand(toBase64('crds\n'), toBase64("it's $HOME\n"));
  expect(command).not.toContain('\n');
  expect((await run(command, 'kubectl', 'if [ $1 = apply ]; then cat; else echo $1; fi')).stdout).toBe(
    "crds\nwait\nit's $HOME",
  );
  expect(await run(command, 'kubectl', '[ $1 = apply ] && cat')).toMatchObject({
    stdout: 'crds',
    exitCode: 1,
  });
});

test('hands clusteradm the certificate authority in a file that does not outlast it', async () => {
  const command = joinCommand('mc', { server: 'https://hub', token: "t'$x", ca: toBase64('PEM\n') });
  const { stdout, exitCode } = await run(command, 'clusteradm', 'printf "%s\\n" "$@"; cat "$9"; exit 3');
  const lines = stdout.split('\n');
  const [file] = lines.splice(8, 1);
  expect(lines).toEqual([
    'join',
    '--hub-token',
    "t'$x",
    '--hub-apiserver',
    'https://hub',
    '--cluster-name',
    'mc',
    '--ca-file',
    'PEM',
  ]);
  expect([exitCode, existsSync(file)]).toEqual([3, false]);
});
