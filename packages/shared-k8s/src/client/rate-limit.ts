export interface Rate {
  perSecond: number;
  /** How many requests may start at once after a quiet time. */
  burst: number;
}

/** A token bucket. Each call books the next free turn and returns the milliseconds until it. */
export function rateLimiter({ perSecond, burst }: Rate, now = () => performance.now()): () => number {
  const interval = 1000 / perSecond;
  let fullAt = -Infinity;
  return () => {
    const time = now();
    fullAt = Math.max(fullAt, time) + interval;
    return Math.max(0, fullAt - burst * interval - time);
  };
}
