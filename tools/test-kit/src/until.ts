import pRetry from 'p-retry';

/** Repeats `check` until it gives a truthy value, and returns that. After the timeout it throws, naming `what`. */
export function until<T>(
  what: string,
  check: () => T | Promise<T>,
  timeoutMs = 60_000,
): Promise<NonNullable<Exclude<T, false>>> {
  const attempt = async (): Promise<NonNullable<Exclude<T, false>>> => {
    const value = await check();
    if (!value) throw new Error(`timed out waiting for ${what}`);
    return value as NonNullable<Exclude<T, false>>;
  };
  return pRetry(attempt, {
    retries: Infinity,
    factor: 1.2,
    minTimeout: 20,
    maxTimeout: 500,
    maxRetryTime: timeoutMs,
  });
}
