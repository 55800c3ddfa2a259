import * as z from 'zod';
import { orDefault } from './fields.ts';

const MAX_JAVA_INT = 2 ** 31 - 1;
const MAX_ADDITIONAL_BYTES = 64 * 1024;

// Bounds are refinements, so they give a condition rather than a CRD rule that stored objects might break.
const atLeast = (least: number): z.ZodInt =>
  z.int().refine((value) => value === 0 || (value >= least && value <= MAX_JAVA_INT), {
    message: `must be between ${least} and ${MAX_JAVA_INT}`,
  });

const additionalConfig = z
  .record(
    z.string().regex(/^[\w.-]+$/, 'a key may hold only letters, digits, ".", "-" and "_"'),
    z.string().refine((value) => !/[\r\n]/.test(value), 'a value may not hold a line break'),
  )
  .refine(
    (entries) => Buffer.byteLength(JSON.stringify(entries)) <= MAX_ADDITIONAL_BYTES,
    'may hold 64 KiB at most',
  );

export const config = z
  .strictObject({
    tickTime: orDefault(atLeast(1), 2000).describe('The length of a tick, in milliseconds.'),
    initLimit: orDefault(atLeast(1), 10).describe('Ticks a follower may take to connect and sync.'),
    syncLimit: orDefault(atLeast(1), 2).describe('Ticks a follower may lag before it is dropped.'),
    globalOutstandingLimit: orDefault(atLeast(1), 1000).describe(
      'Queued requests before clients are throttled.',
    ),
    preAllocSize: orDefault(atLeast(1), 65_536).describe(
      'The step by which the transaction log grows, in KiB.',
    ),
    snapCount: orDefault(atLeast(1), 10_000).describe('Transactions between snapshots.'),
    commitLogCount: orDefault(atLeast(1), 500).describe('Transactions kept in memory to sync followers.'),
    snapSizeLimitInKb: orDefault(z.int(), 4_194_304).describe(
      'Log size that forces a snapshot; -1 for none.',
    ),
    maxCnxns: atLeast(0).default(0).describe('Connections to one server; 0 for no limit.'),
    maxClientCnxns: orDefault(atLeast(-1), 60).describe('Connections from one address; -1 for no limit.'),
    minSessionTimeout: atLeast(-1).optional().describe('In milliseconds. Default: 2 ticks.'),
    maxSessionTimeout: atLeast(-1).optional().describe('In milliseconds. Default: 20 ticks.'),
    autoPurgeSnapRetainCount: orDefault(atLeast(1), 3).describe('Snapshots that a purge keeps.'),
    autoPurgePurgeInterval: orDefault(atLeast(-1), 1).describe('Hours between purges; -1 for none.'),
    quorumListenOnAllIPs: z.boolean().default(false).describe('Binds the quorum ports on every interface.'),
    additionalConfig: additionalConfig
      .optional()
      .describe('Further zoo.cfg keys. They win over the fields above.'),
  })
  .transform((given, context) => {
    const orTicks = (ms: number | undefined, ticks: number): number =>
      ms && ms > 0 ? ms : Math.min(ticks * given.tickTime, MAX_JAVA_INT);
    const minSessionTimeout = orTicks(given.minSessionTimeout, 2);
    const maxSessionTimeout = orTicks(given.maxSessionTimeout, 20);
    if (minSessionTimeout > maxSessionTimeout) {
      const message = `${minSessionTimeout} is above maxSessionTimeout, ${maxSessionTimeout}`;
      context.addIssue({ code: 'custom', path: ['minSessionTimeout'], message });
    }
    return { ...given, minSessionTimeout, maxSessionTimeout };
  });
