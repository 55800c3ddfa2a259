import { readdir } from 'node:fs/promises';
import { bundleOf, ROOT } from '@quintet/test-kit';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { API_VERSION } from '../src/api/names.ts';
import { OPERATOR } from './hub.ts';

const render = (files, input?) =>
  execa(bundleOf(OPERATOR), ['render', '-f', ...files], { input, reject: false });

test('the examples are valid', async () => {
  const folder = `${ROOT}/examples/${OPERATOR}`;
  const files = (await readdir(folder)).map((file) => `${folder}/${file}`);
  expect(await render(files)).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('shop-import') });
});

test('render names each faulty field', async () => {
  const documents = [
    ['RegisteredCluster', 'x'.repeat(51), null],
    ['RegisteredCluster', 'a', { tokenValidity: '1d', apiURL: 'http://a', location: ['root'] }],
    ['HubConfig', 'b', { kubeConfigSecretRef: { name: 'x' }, QPS: '0', joinTokenValidity: '1m' }],
    ['HubConfig', 'c', {}],
  ].map(([kind, name, spec]) => JSON.stringify({ apiVersion: API_VERSION, kind, metadata: { name }, spec }));
  const { exitCode, stderr } = await render(['-'], documents.join('\n---\n'));
  expect(exitCode).toBe(1);
  expect(stderr.split('\n').map((line) => line.split(': ')[2])).toEqual([
    'metadata.name',
    'spec.apiURL',
    'spec.tokenValidity',
    'spec.location',
    'spec.QPS',
    'spec.joinTokenValidity',
    'spec.kubeConfigSecretRef.name',
  ]);
});
