import { readFileSync } from 'node:fs';
import { parseManifests } from '@quintet/shared-k8s';
import { bundleOf, ROOT } from '@quintet/test-kit';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { OPERATOR } from './meshes.ts';

const example = readFileSync(`${ROOT}/examples/${OPERATOR}/mesh.yaml`, 'utf8');
const render = (input: string) => execa(bundleOf(OPERATOR), ['render', '-f', '-'], { input, reject: false });

test("render prints ignored fields, the children, and a gateway's from the Istio beside it", async () => {
  const gateway =
    '{apiVersion: istio.banzaicloud.io/v1beta1, kind: MeshGateway, metadata: {name: edge}, spec: {type: egress, ports: []}}';
  const input = `${example}  useMCP: true\n---\n${gateway}\n`;
  const [clean, saved] = await Promise.all([
    render(input),
    render(`\uFEFF# mine\n---\n---\n${input}`.replaceAll('\n', '\r\n')),
  ]);
  expect(clean.stdout).toMatch(/^# Istio istio-system\/example: ignored: spec.useMCP\n/);
  const deployments = parseManifests(Buffer.from(clean.stdout)).filter(({ kind }) => kind === 'Deployment');
  expect(deployments.map(({ metadata }) => metadata.name)).toEqual(['istiod', 'edge']);
  expect(saved.stdout).toBe(clean.stdout);
});

test('render names each refused field and fails', async () => {
  const { exitCode, stderr } = await render(
    `${example}  galley: {enabled: true}\n  controlPlaneAuthPolicy: NONE\n`,
  );
  expect([exitCode, stderr.match(/Istio example: spec\.\S+/g)]).toEqual([
    1,
    ['Istio example: spec.galley.enabled:', 'Istio example: spec.controlPlaneAuthPolicy:'],
  ]);
});
