import { until } from '@quintet/test-kit';
import type { Call } from '@quintet/control-plane';
import type { Batch } from './batch.ts';
import type { Run } from './run.ts';
import type { Tap } from './tap.ts';

export interface Fault {
  /**
   * What a seed's point is: the number of a write, of which all or some are tried; the plural of a watched
   * kind; the number of a chain or of a field; or nothing.
   */
  points: 'every write' | 'some writes' | 'kinds' | 'chains' | 'fields' | 'none';
  /** How many points the full set draws: of each scenario's writes, or in all. Default 1. */
  draws?: number;
  /** How long it may hold a run up. */
  lastsMs?: number;
  /** It leaves the operator backing off, or otherwise unlike a new one, so the next batch starts another. */
  spends?: true;
  /** Flags for an operator of its own. */
  args?: string[];
  /** Runs once every `given` has ended. It calls `begin` to start each `when`, and returns when the fault is over. */
  play(batch: Batch, begin: () => void): Promise<unknown> | void;
}

/** Has the API server store a write whose reply the operator never gets. */
async function loseReply(call: Call): Promise<void> {
  (await call.send()).resume();
  call.reply.destroy();
}

/** A fault that is over with the write that it strikes. */
const atWrite = (
  points: Fault['points'],
  strike: (call: Call, batch: Batch) => unknown,
  more?: Partial<Fault>,
): Fault => ({
  points,
  ...more,
  play(batch, begin) {
    batch.strike = (call, run) => {
      run.struck = true;
      return strike(call, batch);
    };
    begin();
  },
});

/** Stops each run at its write. A fault of the whole process then finds each where it would have struck it alone. */
export async function gather(batch: Batch, begin: () => void, last: (call: Call) => unknown): Promise<void> {
  batch.strike = async (call: Call, run: Run) => {
    run.cutOff = true;
    try {
      await last(call);
    } finally {
      run.struck = true;
    }
  };
  begin();
  await batch.gathered();
}

export function strikeAll({ runs }: Batch): void {
  for (const run of runs) run.struck = true;
}

/** The watches of the kind that the batch's seeds name. */
export function tapsOf(batch: Batch): Tap[] {
  const taps = [...batch.taps].filter(({ plural }) => plural === batch.runs[0]?.seed.point);
  if (taps.length > 0) strikeAll(batch);
  return taps;
}

function holdAll(batch: Batch): Tap[] {
  strikeAll(batch);
  for (const tap of batch.taps) tap.hold();
  return [...batch.taps];
}

export const calm: Fault = { points: 'none', play: (_batch, begin) => begin() };

export const processFaults: Record<string, Fault> = {
  kill: {
    points: 'every write',
    async play(batch, begin) {
      await gather(batch, begin, loseReply);
      await batch.stage.kill();
      batch.reconnect();
      await batch.stage.start();
    },
  },
  restart: {
    points: 'none',
    async play(batch, begin) {
      begin();
      await batch.acted();
      await batch.lull();
      await batch.stage.kill();
      strikeAll(batch);
      batch.inspect = ({ method, url, body }) => {
        if (method !== 'GET')
          batch.stage.runOf(url, body)?.problems.push(`it wrote at rest: ${method} ${url}`);
      };
      await batch.stage.start();
    },
  },
};

export const viewFaults: Record<string, Fault> = {
  delay: {
    points: 'kinds',
    draws: 3,
    async play(batch, begin) {
      const taps = tapsOf(batch);
      for (const tap of taps) tap.hold();
      begin();
      await batch.lull();
      for (const tap of taps) tap.release();
    },
  },
  rewind: {
    points: 'kinds',
    draws: 2,
    async play(batch, begin) {
      const marks = new Map(tapsOf(batch).map((tap) => [tap, tap.position]));
      begin();
      await batch.acted();
      for (const [tap, position] of marks) tap.rewind(position);
      await batch.lull();
      for (const tap of marks.keys()) tap.release();
    },
  },
  blind: {
    spends: true,
    points: 'none',
    async play(batch, begin) {
      const taps = holdAll(batch);
      begin();
      await batch.lull();
      for (const tap of taps) tap.expire();
    },
  },
  'silent-watch': {
    points: 'none',
    // The client gives a watch up after 295 s.
    lastsMs: 300_000,
    async play(batch, begin) {
      const taps = holdAll(batch);
      begin();
      await until(
        'the silent watches to be given up',
        () => taps.every((tap) => !batch.taps.has(tap)),
        330_000,
      );
    },
  },
};

export const transportFaults: Record<string, Fault> = {
  'lost-reply': atWrite('some writes', loseReply, { draws: 4 }),
  reset: atWrite(
    'some writes',
    (call, { taps }) => {
      call.reply.destroy();
      for (const tap of taps) tap.reset();
    },
    { spends: true },
  ),
  stall: atWrite('some writes', () => {}, { lastsMs: 30_000 }),
  410: atWrite(
    'some writes',
    (call, { taps }) => {
      for (const tap of taps) tap.expire();
      return call.pass();
    },
    { spends: true },
  ),
  429: atWrite('some writes', (call) => call.refuse(429, { 'retry-after': '1' })),
  500: atWrite('some writes', (call) => call.refuse(500)),
  // The API server's own timeout: the write is stored all the same, and the client is told to repeat it.
  504: atWrite('some writes', async (call) => {
    (await call.send()).resume();
    call.refuse(504, { 'retry-after': '0' });
  }),
  rotation: {
    points: 'some writes',
    async play(batch, begin) {
      await gather(batch, begin, (call) => call.pass());
      const revoked = `Bearer ${batch.leader.token}`;
      await batch.leader.rotate();
      batch.inspect = ({ headers }) => {
        if (headers.authorization === revoked) headers.authorization = 'Bearer revoked';
      };
      batch.reconnect();
    },
  },
  'api-restart': {
    points: 'some writes',
    lastsMs: 60_000,
    spends: true,
    async play(batch, begin) {
      await gather(batch, begin, (call) => call.pass());
      // The stand-ins and the user must not be caught in a request: only the operator is on trial.
      await batch.lull();
      await batch.stage.restartApiServer();
      batch.reconnect();
    },
  },
};
