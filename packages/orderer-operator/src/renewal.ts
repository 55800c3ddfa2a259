import type { Use } from './api/crypto-spec.ts';
import type { Spec } from './api/spec.ts';

const [MINUTE, DAY] = [60_000, 86_400_000];

export interface Life {
  /** When the certificate was issued, as far as is known. A CA dates it back. */
  from: number;
  to: number;
  /** When a renewal last brought no later expiry, because the CA's own certificate ends then. */
  stalledAt?: number;
}

export const windowOf = (spec: Spec): number => (spec.numSecondsWarningPeriod ?? 0) * 1000 || 30 * DAY;

/** When to renew: in the window, but not so early that a short-lived certificate is renewed without pause. */
export function renewalTime({ from, to, stalledAt }: Life, windowMs: number): number {
  const due = Math.max(to - windowMs, from + ((to - from) * 2) / 3);
  if (stalledAt === undefined) return due;
  return Math.max(due, stalledAt + Math.min(DAY, Math.max(MINUTE, Math.abs(to - stalledAt) / 2)));
}

/** Slightly early counts as due, so that certificates issued together are renewed in one restart. */
export const isDue = (life: Life, windowMs: number, now: number): boolean =>
  now >= renewalTime(life, windowMs) - Math.min(MINUTE, (life.to - life.from) / 20);

/** How long to wait after a failed renewal: the less time is left, the sooner. */
export const retryDelay = ({ to }: Life, now: number): number =>
  Math.min(10 * MINUTE, Math.max(5000, Math.abs(to - now) / 20));

/** One of the flags under `spec.action` that ask for a certificate. */
export interface Action {
  verb: 'enroll' | 'reenroll';
  flag: 'ecert' | 'ecertNewKey' | 'tlscert' | 'tlscertNewKey';
}

export function actionFor({ action }: Spec, use: Use): Action | undefined {
  if (use === 'clientauth') return undefined;
  const flag = use === 'tls' ? 'tlscert' : 'ecert';
  if (action?.enroll?.[flag]) return { verb: 'enroll', flag };
  const set = ([flag, `${flag}NewKey`] as const).find((name) => action?.reenroll?.[name]);
  return set && { verb: 'reenroll', flag: set };
}
