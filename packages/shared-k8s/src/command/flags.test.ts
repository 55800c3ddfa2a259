import { expect, test } from 'vitest';
import { parseRuntimeFlags } from './flags.ts';

test('flags are read as controller-runtime and Flux spell them', () => {
  const given = {
    metricsBindAddress: '0',
    healthProbeBindAddress: '[::1]:9440',
    leaderElect: true,
    minRetryDelay: '750ms',
  };
  expect(parseRuntimeFlags(given)).toMatchObject({
    metricsBindAddress: undefined,
    healthProbeBindAddress: { host: '::1', port: 9440 },
    leaderElect: true,
    minRetryDelay: 750,
    watchAllNamespaces: true,
  });
});

test.each([
  [{ maxConcurrentReconciles: '0' }, '--max-concurrent-reconciles'],
  [{ metricsBindAddress: '8080' }, '--metrics-bind-address: expected host:port'],
  [{ leaderElect: 'perhaps' }, '--leader-elect'],
  [{ leaderElectionRenewDeadline: '20s' }, '--leader-election-renew-deadline'],
])('%j is refused by name', (given, message) => {
  expect(() => parseRuntimeFlags(given)).toThrow(message);
});
