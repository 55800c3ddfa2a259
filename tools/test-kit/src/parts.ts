import { readdir } from 'node:fs/promises';
import path from 'node:path';

/**
 * The default export of each `<operator>.ts` or `<operator>/index.ts` in a folder, by operator.
 * Given names, only those.
 */
export async function loadParts<T>(folder: string, wanted: string[]): Promise<Map<string, T>> {
  const entries = (await readdir(folder)).filter((entry) => !entry.endsWith('.test.ts'));
  const files = new Map(
    entries.map((entry) => [
      path.basename(entry, '.ts'),
      entry.endsWith('.ts') ? entry : `${entry}/index.ts`,
    ]),
  );
  const parts = new Map<string, T>();
  for (const operator of wanted.length > 0 ? wanted : files.keys()) {
    const file = files.get(operator);
    if (!file)
      throw new Error(
        `There is no operator named ${operator}. Choose from: ${[...files.keys()].join(', ')}.`,
      );
    parts.set(operator, ((await import(path.join(folder, file))) as { default: T }).default);
  }
  return parts;
}
