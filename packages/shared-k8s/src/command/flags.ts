import { Option } from 'commander';
import * as z from 'zod';
import { duration } from '../api/duration.ts';

/** Flags by camel-case name. Each schema reads the flag's text; its description and `prefault` go into `--help`. */
export type FlagShape = Record<string, z.ZodType>;

/** A flag that is on when given bare, and also takes `=true` and `=false`. */
export const toggle = z.stringbool();

const address = z
  .string()
  .regex(/^0$|^(\[[\da-f:]+\]|[^:]*):\d{1,5}$/i, 'expected host:port, :port, or 0 for none')
  .transform((text) => {
    if (text === '0') return undefined;
    const split = text.lastIndexOf(':');
    // Node takes an empty host to mean every interface, on IPv6 too where the machine has it.
    return { host: text.slice(0, split).replaceAll(/[[\]]/g, ''), port: Number(text.slice(split + 1)) };
  });

/** A flag that takes a duration above zero, and gives milliseconds. */
export const positiveDuration = duration.refine((ms) => ms > 0, 'must be more than zero');

export const runtimeFlags = {
  metricsBindAddress: address.prefault(':8080').describe('where /metrics is served; 0 for nowhere'),
  healthProbeBindAddress: address
    .prefault(':8081')
    .describe('where /healthz and /readyz are served; 0 for nowhere'),
  profileBindAddress: address
    .prefault('0')
    .describe('where /debug/profile serves CPU profiles; 0 for nowhere'),
  leaderElect: toggle.prefault('false').describe('act only while holding a Lease in POD_NAMESPACE'),
  leaderElectionLeaseDuration: positiveDuration
    .prefault('15s')
    .describe('how long a standby waits for a silent leader'),
  leaderElectionRenewDeadline: positiveDuration
    .prefault('10s')
    .describe('how long a leader writes without a renewal'),
  leaderElectionRetryPeriod: positiveDuration.prefault('2s').describe('how often the Lease is renewed'),
  maxConcurrentReconciles: z.coerce
    .number<string>()
    .int()
    .min(1)
    .prefault('10')
    .describe('workers for each kind'),
  minRetryDelay: positiveDuration
    .prefault('50ms')
    .describe('the wait after a first failure; it doubles with each'),
  maxRetryDelay: positiveDuration.prefault('5m').describe('the longest wait after a failure'),
  watchLabelSelector: z.string().optional().describe('handle only the resources that match, as one shard'),
  watchAllNamespaces: toggle.prefault('true').describe('false watches POD_NAMESPACE alone'),
  gracefulShutdownTimeout: duration
    .prefault('25s')
    .describe('how long running passes may take to end on a stop'),
  logLevel: z
    .enum(['debug', 'info', 'warn', 'error'])
    .prefault('info')
    .describe('debug, info, warn or error'),
};

export type RuntimeFlags = z.output<z.ZodObject<typeof runtimeFlags>>;

const flagName = (key: string): string =>
  `--${key.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

export function optionsOf(shape: FlagShape): Option[] {
  return Object.entries(shape).map(([key, schema]) => {
    const prefault = schema instanceof z.ZodPrefault ? schema.def : undefined;
    const isToggle = prefault?.innerType === toggle;
    const option = new Option(
      `${flagName(key)} ${isToggle ? '[true|false]' : '<value>'}`,
      schema.description,
    );
    return prefault ? option.default(prefault.defaultValue, String(prefault.defaultValue)) : option;
  });
}

/** Reads what the command line gave. Throws one message naming each bad flag. */
export function parseFlags<Shape extends FlagShape>(
  shape: Shape,
  given: object,
): z.output<z.ZodObject<Shape>> {
  const texts = Object.entries(given).map(([key, value]) => [key, String(value)]);
  const result = z.object(shape).safeParse(Object.fromEntries(texts));
  if (result.success) return result.data;
  throw new Error(
    result.error.issues.map(({ path, message }) => `${flagName(String(path[0]))}: ${message}`).join('\n'),
  );
}

export function parseRuntimeFlags(given: object): RuntimeFlags {
  const flags = parseFlags(runtimeFlags, given);
  const { leaderElectionLeaseDuration: lease, leaderElectionRenewDeadline: renew } = flags;
  if (lease > renew && renew > flags.leaderElectionRetryPeriod) return flags;
  throw new Error(
    '--leader-election-renew-deadline: must lie between the retry period and the lease duration',
  );
}
