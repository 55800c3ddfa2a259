import { LRUCache } from 'lru-cache';

/** Enough for the passes that run at once. In characters, since users choose the length of the texts. */
const LIMITS = { max: 128, maxSize: 500_000 };

/** A pure function of texts that keeps its latest results, which callers share and must not change. */
export function remembered<Texts extends string[], Result extends {}>(
  compute: (...texts: Texts) => Result,
): (...texts: Texts) => Result {
  const results = new LRUCache<string, Result, string[]>({
    ...LIMITS,
    sizeCalculation: (_result, key) => key.length,
    memoMethod: (_key, _stale, { context }) => compute(...(context as Texts)),
  });
  return (...texts) => results.memo(JSON.stringify(texts), { context: texts });
}
