import { parseAllDocuments, stringify, type Tags } from 'yaml';
import { isRecord } from '../api/objects.ts';

/** kubectl reads YAML 1.1, except that dates and `12:30` stay strings. */
const withoutTimes = (tags: Tags): Tags =>
  tags.filter(
    (tag) =>
      typeof tag === 'string' ||
      !(tag.tag.endsWith(':timestamp') || ('format' in tag && tag.format === 'TIME')),
  );

function flatten(document: unknown): unknown[] {
  if (document === null) return [];
  const isList =
    isRecord(document) && String(document['kind']).endsWith('List') && Array.isArray(document['items']);
  return isList ? (document['items'] as unknown[]).flatMap(flatten) : [document];
}

/** The documents of a YAML or JSON file, as kubectl reads them: empty ones skipped, lists flattened. */
export function parseManifests(bytes: Uint8Array): unknown[] {
  const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  const documents = parseAllDocuments(text, { version: '1.1', uniqueKeys: false, customTags: withoutTimes });
  return documents.flatMap((document) => {
    const [error] = document.errors;
    if (error) throw new Error(error.message.split('\n')[0]?.replace(/:$/, ''));
    return flatten(document.toJS());
  });
}

/** Documents as one YAML stream that kubectl reads back unchanged. */
export function printManifests(documents: object[]): string {
  const options = { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 } as const;
  return documents.map((document) => `---\n${stringify(document, options)}`).join('');
}
