import { APPLIED_ANNOTATION, fingerprint, isRecord } from '@quintet/shared-k8s';
import type { Manifest } from './flux/kinds.ts';
import { LAST_APPLIED_ANNOTATION } from './resources/marks.ts';

const BOOKKEEPING = [APPLIED_ANNOTATION, LAST_APPLIED_ANNOTATION];

function differences(before: unknown, after: unknown, path: string): string[] {
  if (!isRecord(before) || !isRecord(after))
    return fingerprint([before]) === fingerprint([after]) ? [] : [path];
  return [...new Set([...Object.keys(before), ...Object.keys(after)])]
    .filter((key) => !BOOKKEEPING.includes(key))
    .toSorted()
    .flatMap((key) =>
      differences(
        before[key],
        after[key],
        /^\w+$/.test(key) ? `${path}.${key}` : `${path}[${JSON.stringify(key)}]`,
      ),
    );
}

function content({ metadata: { labels = {}, annotations = {} }, ...rest }: Manifest): object {
  return { ...rest, status: undefined, metadata: { labels, annotations } };
}

/** The paths at which two states of an object differ. A list is one value. */
export const changedPaths = (before: Manifest, after: Manifest): string[] =>
  differences(content(before), content(after), '');
