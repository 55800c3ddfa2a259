import { stringify, type ScalarTag } from 'yaml';
import { isRecord } from '../api/objects.ts';
import { isLargeInteger, parseJson } from '../apply/integers.ts';
import { parseYaml } from './yaml.ts';

function decode(bytes: Uint8Array): string {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString('hex');
  return new TextDecoder({ fffe: 'utf-16le', feff: 'utf-16be' }[mark] ?? 'utf-8').decode(bytes);
}

/** Undefined unless the whole text is JSON objects, one after another. */
function jsonDocuments(text: string): unknown[] | undefined {
  if (!/^\s*\{/.test(text)) return undefined;
  const documents: unknown[] = [];
  let [start, depth] = [0, 0];
  try {
    for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}]/g)) {
      if (token === '{') depth++;
      if (token === '}' && --depth === 0) documents.push(parseJson(text.slice(start, (start = index + 1))));
    }
  } catch {
    return undefined;
  }
  return text.slice(start).trim() === '' ? documents : undefined;
}

function flatten(document: unknown): unknown[] {
  if (document === null) return [];
  if (!isRecord(document)) return [document];
  const { apiVersion, kind, items } = document;
  if (!String(kind).endsWith('List') || !(Array.isArray(items) || items === null)) return [document];
  // The items of a typed list may leave their type out.
  const type = { apiVersion, kind: String(kind).slice(0, -'List'.length) };
  return (items ?? []).flatMap((item: unknown) =>
    flatten(isRecord(item) && !item['kind'] && !item['apiVersion'] ? { ...item, ...type } : item),
  );
}

/**
 * The documents of a YAML or JSON file, as kubectl reads them: empty ones skipped, lists flattened.
 * An integer past 2^53 is kept exact; see `isLargeInteger`.
 */
export function parseManifests(bytes: Uint8Array): unknown[] {
  const text = decode(bytes);
  return (jsonDocuments(text) ?? parseYaml(text)).flatMap(flatten);
}

const exactly = (_key: unknown, value: unknown): unknown =>
  isLargeInteger(value) ? BigInt(value.rawJSON) : value;

/** Text that kubectl takes for a number though YAML 1.1 does not, such as `0o17`. */
const numberLike: ScalarTag = {
  tag: 'number',
  default: true,
  test: /^[-+]?(0_*[oxb][\da-f_]+|([\d_]*\.)?[\d_]+\.?(e[-+_]*[\d_]+)?)$/i,
  resolve: String,
};

/** Documents as one YAML stream that kubectl reads back unchanged. */
export function printManifests(documents: object[]): string {
  const options = {
    version: '1.1' as const,
    compat: [numberLike],
    aliasDuplicateObjects: false,
    lineWidth: 0,
  };
  return documents.map((document) => `---\n${stringify(document, exactly, options)}`).join('');
}
