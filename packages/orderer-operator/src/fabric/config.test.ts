import { expect, test } from 'vitest';
import { configOf } from './config.ts';

const config = (configoverride: object, version = '2.5.8') =>
  configOf({ version, useChannelLess: true, configoverride });

test('overrides match in any case, and zero values count', () => {
  const { file, ignored } = config({
    GENERAL: { cluster: { sendbuffersize: 0 } },
    metrics: { provider: 'disabled' },
    maxnamelength: 50,
  });
  expect(file).toMatchObject({
    General: { Cluster: { SendBufferSize: 0 } },
    Metrics: { Provider: 'disabled' },
  });
  expect(ignored).toEqual([]);
});

test('a key that would stop this version, or that the pod fixes, is left out and named', () => {
  const override = {
    general: { throttling: { rate: 1 }, cluster: { replicationBackgroundRefreshInterval: '0s' } },
    fileLedger: { location: '/x' },
  };
  const names = (version: string) => config(override, version).ignored.map((path) => path.split('.').pop());
  expect(names('2.5.8')).toEqual(['throttling', 'location']);
  expect(names('3.1.5')).toEqual(['replicationBackgroundRefreshInterval', 'location']);
  expect(JSON.stringify(config(override, '3.1.5').file)).not.toMatch(/Background|"\/x"/);
});

test('older versions get neither the admin sections nor the larger buffer', () => {
  const { file } = config({}, '2.2.5');
  expect(file).not.toHaveProperty('Admin');
  expect(file).toHaveProperty('General.Cluster.SendBufferSize', 10);
});

test('a wrong type names its field', () => {
  expect(() => config({ general: 'x' })).toThrow(
    'Code: 21 - spec.configoverride.general: expected an object',
  );
  expect(() => config({ general: { keepalive: { serverTimeout: '5 days' } } })).toThrow(
    /serverTimeout: expected a duration/,
  );
});
