import { until } from '@quintet/test-kit';
import type { Call } from '@quintet/control-plane';
import type { Batch } from './batch.ts';
import { gather, tapsOf, type Fault } from './faults.ts';
import type { Replica } from './stage.ts';

const SHORT_LEASE = [
  '--leader-election-lease-duration=22s',
  '--leader-election-renew-deadline=20s',
  '--leader-election-retry-period=2s',
];

const started = ({ process }: Replica): Promise<unknown> =>
  until('the standby to take over', () => process.log.includes('"msg":"started"'));

async function handOver(batch: Batch, standby: Replica): Promise<void> {
  const since = performance.now();
  const exit = batch.stage.end(batch.leader, 'SIGTERM');
  await started(standby);
  batch.measure('handover, ms', performance.now() - since);
  if ((await exit) !== 0) batch.fail('the leader did not stop gracefully');
}

export const leadershipFaults: Record<string, Fault> = {
  // The struck write is in flight at the freeze, and lands only after the successor has finished the scenario.
  freeze: {
    points: 'every write',
    args: SHORT_LEASE,
    lastsMs: 30_000,
    async play(batch, begin) {
      const [frozen, standby] = [batch.leader, await batch.stage.start()];
      const inFlight: Call[] = [];
      await gather(batch, begin, (call) => inFlight.push(call));
      const exit = batch.stage.end(frozen, 'SIGUSR2');
      batch.runs[0]?.closers.push(() => frozen.process.stop('SIGKILL'));
      await started(standby);
      batch.reconnect();
      await batch.acted();
      const answers = await Promise.all(inFlight.map((call) => call.send()));
      await batch.lull();
      batch.inspect = ({ method, url, headers }) => {
        if (method !== 'GET' && headers.authorization !== `Bearer ${standby.token}`)
          batch.fail(`the thawed leader wrote: ${method} ${url}`);
      };
      await Promise.allSettled(inFlight.map((call, index) => call.pass(answers[index])));
      frozen.process.signal('SIGCONT');
      if ((await exit) !== 1) batch.fail('the thawed leader did not exit with 1');
      batch.inspect = undefined;
    },
  },
  handover: {
    points: 'some writes',
    async play(batch, begin) {
      const standby = await batch.stage.start();
      await gather(batch, begin, (call) => call.pass());
      batch.reconnect();
      await handOver(batch, standby);
    },
  },
  // The standby sees nothing of one kind while the leader plays the scenario, and then takes over.
  'stale-standby': {
    points: 'kinds',
    draws: 2,
    async play(batch, begin) {
      const leaders = new Set(batch.taps);
      const standby = await batch.stage.start();
      await batch.lull();
      const taps = tapsOf(batch).filter((tap) => !leaders.has(tap));
      for (const tap of taps) tap.hold();
      begin();
      await batch.acted();
      await handOver(batch, standby);
      await batch.lull();
      for (const tap of taps) tap.release();
    },
  },
};
