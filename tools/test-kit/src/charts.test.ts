import { readdir, readFile } from 'node:fs/promises';
import { parseManifests } from '@quintet/shared-k8s';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { bundleOf, chartOf, ROOT } from './paths.ts';

const operators = (await readdir(`${ROOT}/deploy`)).filter((chart) => chart !== 'library');

describe.each(operators)('the chart of %s', async (operator) => {
  const template = async (...args) =>
    parseManifests(
      Buffer.from((await execa('helm', ['template', operator, chartOf(operator), ...args])).stdout),
    );
  const objects = await template();

  test('holds the current CRDs (make generate), and keeps them on uninstall', async () => {
    const { stdout } = await execa(bundleOf(operator), ['crds'], { stripFinalNewline: false });
    expect(await readFile(`${chartOf(operator)}/files/crds.yaml`, 'utf8')).toBe(stdout);
    const kept = parseManifests(Buffer.from(stdout)).map(({ spec }) => ({
      spec,
      metadata: { annotations: { 'helm.sh/resource-policy': 'keep' } },
    }));
    expect(objects.filter(({ kind }) => kind === 'CustomResourceDefinition')).toMatchObject(kept);
  });

  test("runs the image of the package's version", async () => {
    const { version } = JSON.parse(await readFile(`${ROOT}/packages/${operator}/package.json`, 'utf8'));
    const { containers } = objects.find(({ kind }) => kind === 'Deployment').spec.template.spec;
    expect(containers[0]).toMatchObject({
      image: `quintet/${operator}:${version}`,
      securityContext: { readOnlyRootFilesystem: true },
    });
  });

  test('grants no wildcard', () => {
    const rules = objects.flatMap((object) => object.rules ?? []);
    expect(rules.length).toBeGreaterThan(0);
    expect(rules.flatMap(Object.values).flat()).not.toContain('*');
  });
});

test('watchNamespaces binds the rights in those namespaces alone', async () => {
  const { stdout } = await execa('helm', [
    'template',
    'r',
    chartOf('zookeeper-operator'),
    '--namespace=own',
    '--set=watchNamespaces={a,b}',
  ]);
  const bindings = parseManifests(Buffer.from(stdout)).filter(({ kind }) => kind.endsWith('Binding'));
  expect(bindings.map(({ kind, metadata }) => `${kind} ${metadata.namespace}`).sort()).toEqual([
    'RoleBinding a',
    'RoleBinding b',
    'RoleBinding own',
  ]);
});
