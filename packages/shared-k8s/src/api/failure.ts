/**
 * Why a resource cannot be reconciled, in words for its owner. Thrown from a reconciler, it becomes
 * `Ready=False` with this reason, and a Warning Event.
 */
export class Failure extends Error {
  readonly reason: string;
  /** Only a change can help, so the resource is marked `Stalled` and not retried. */
  readonly terminal: boolean;

  constructor(reason: string, message: string, options: { terminal?: boolean; cause?: unknown } = {}) {
    super(message, options);
    this.reason = reason;
    this.terminal = options.terminal ?? false;
  }
}

const FAULTS_SHOWN = 10;

/** A terminal `InvalidSpec` failure. Each fault reads `<field>: <cause>`. */
export class InvalidSpec extends Failure {
  readonly faults: string[];

  constructor(faults: string[]) {
    const more = faults.length > FAULTS_SHOWN ? [`and ${faults.length - FAULTS_SHOWN} more`] : [];
    super('InvalidSpec', [...faults.slice(0, FAULTS_SHOWN), ...more].join('; '), { terminal: true });
    this.faults = faults;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
