import { expect, test } from 'vitest';
import { parseSettings } from './settings.ts';

test('the environment wins over the file, whose keys match in any case', () => {
  const yaml =
    '\uFEFFrestart:\r\n  waitTime: 1m\r\n  timeout: 2m\r\norderer: {disableProbes: "true"}\r\ndebug: {disableDeploymentChecks: "true"}\r\n';
  expect(parseSettings(yaml, { IBPOPERATOR_RESTART_WAITTIME: '5s' })).toMatchObject({
    restart: { waittime: 5000, timeout: 120_000 },
    orderer: { disableprobes: true },
    obsolete: ['debug.disabledeploymentchecks'],
  });
});

test('a bad value is named', () => {
  expect(() => parseSettings('restart: {timeout: soon}', {})).toThrow(/restart\.timeout/);
});
