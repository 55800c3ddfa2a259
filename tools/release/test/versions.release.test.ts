import { globSync } from 'node:fs';
import { appendFile, readFile, rm, writeFile } from 'node:fs/promises';
import { beforeEach, expect, test } from 'vitest';
import { manifestOf, OPERATORS } from '../src/operators.ts';
import { scratchCheckout } from './checkout.ts';
import { ofKind, template } from './helm.ts';

const { outside, checkout, run, commit } = await scratchCheckout();
for (const pending of globSync(`${checkout}/.changeset/*.md`)) await rm(pending);
await commit();
beforeEach(async () => {
  await run`git checkout --force --detach main`;
  await run`git clean --force`;
});

/** The files that `make version` changes for one changeset. */
async function release(name: string, bump: string) {
  await writeFile(`${checkout}/.changeset/test.md`, `---\n'@quintet/${name}': ${bump}\n---\n\nA change.\n`);
  await run`make version`;
  await run`git add --all`;
  return (await run({ lines: true })`git diff --cached --name-only`).stdout;
}

const next = (operator: string) =>
  manifestOf(operator).version.replace(/\d+$/, (patch) => `${Number(patch) + 1}`);

test('a changeset for one operator bumps only its package, chart and image tag', async () => {
  const [operator, version] = ['layer-applier', next('layer-applier')];
  expect(await release(operator, 'patch')).toEqual([
    `deploy/${operator}/Chart.yaml`,
    'package-lock.json',
    `packages/${operator}/CHANGELOG.md`,
    `packages/${operator}/package.json`,
  ]);
  const { stdout: lockChanges } = await run`git diff --cached --unified=0 package-lock.json`;
  expect(lockChanges.match(/^\+ .*/gm)).toEqual([`+      "version": "${version}",`]);

  await run`make build`;
  expect((await run`packages/${operator}/dist/cli.mjs --version`).stdout).toBe(version);
  const packed =
    await run`node tools/release/src/pack.ts ${operator} --registry registry.example/team --output ${outside}`;
  const image = `registry.example/team/${operator}:${version}`;
  expect(packed.stdout).toBe(image);
  const [deployment] = ofKind(await template(`${outside}/${operator}-${version}.tgz`), 'Deployment');
  expect(deployment.spec.template.spec.containers[0].image).toBe(image);
  expect(
    (await run`tar --extract --to-stdout --file ${outside}/${operator}.tar index.json`).stdout,
  ).toContain(`${operator}:${version}`);
});

test('a changeset for the runtime releases every operator, since each has it bundled', async () => {
  await release('shared-k8s', 'minor');
  for (const operator of OPERATORS)
    expect(await readFile(`${checkout}/deploy/${operator}/Chart.yaml`, 'utf8')).toContain(
      `appVersion: ${next(operator)}`,
    );
});

test.each([
  ['packages/istio-operator/src/main.ts', ['packages/istio-operator', 'tools/demo', 'tools/release']],
  ['deploy/istio-operator/values.yaml', ['packages/istio-operator', 'tools/demo', 'tools/release']],
  ['docs/runbook.md', ['tools/release']],
  ['packages/shared-k8s/src/index.ts', expect.arrayContaining(OPERATORS.map((name) => `packages/${name}`))],
  ['deploy/library/Chart.yaml', ['packages', 'tools']],
])('a change to %s selects the tests that it affects', async (file, folders) => {
  await appendFile(`${checkout}/${file}`, '\n');
  await commit();
  const { stdout } = await run({ preferLocal: true })`node tools/release/src/affected.ts main`;
  expect(stdout.split(' ').filter((folder) => !/^tools\/(benchmark|faults)$/.test(folder))).toEqual(folders);
});
