import { InvalidSpec, isRecord, messageOf, parseManifests } from '@quintet/shared-k8s';
import type { Overlay } from './api/istio.ts';
import type { Manifest } from './api/kinds.ts';

interface Step {
  text: string;
  /** What is missing here is created by a replace, and skipped by a remove. */
  optional: boolean;
}

/** Stands for the value of a remove. */
const GONE = Symbol('gone');

function stepsOf(path: string): Step[] {
  if (!/^\/./.test(path)) throw new Error('the path must start with / and name a field');
  let optional = false;
  return path
    .split('/')
    .slice(1)
    .map((part) => {
      optional ||= part.endsWith('?');
      return { text: part.replace(/\?$/, '').replaceAll('~1', '/').replaceAll('~0', '~'), optional };
    });
}

const picksItem = ({ text }: Step): boolean => text === '-' || /^-?\d+$|=/.test(text);

/** The position that a step names, which is the end for a new item, and what such an item starts as. */
function locate(items: unknown[], { text, optional }: Step): { index: number; seed?: object } {
  if (text === '-') return { index: items.length };
  if (/^-?\d+$/.test(text)) {
    const index = Number(text) + (text.startsWith('-') ? items.length : 0);
    if (index < 0 || index >= items.length) throw new Error(`the list has no item ${text}`);
    return { index };
  }
  const [, key, value] = /^(.*?)=(.*)$/s.exec(text) ?? [];
  if (key === undefined) throw new Error(`${text} does not pick an item of a list`);
  const matches = items.flatMap((item, index) =>
    isRecord(item) && String(item[key]) === value ? index : [],
  );
  if (matches.length > 1) throw new Error(`${matches.length} items have ${text}`);
  if (matches.length === 0 && !optional) throw new Error(`no item has ${text}`);
  return { index: matches[0] ?? items.length, seed: { [key]: value } };
}

function patched(node: unknown, [step, ...rest]: Step[], value: unknown): unknown {
  if (!step) return value;
  const parent = node ?? (picksItem(step) ? [] : {});
  if (Array.isArray(parent)) {
    const { index, seed } = locate(parent, step);
    if (value === GONE && index === parent.length) return parent;
    const item = patched(parent[index] ?? seed, rest, value);
    return item === GONE ? parent.toSpliced(index, 1) : parent.toSpliced(index, 1, item);
  }
  if (!isRecord(parent)) throw new Error(`${step.text} is under a value that has no fields`);
  const current = Object.hasOwn(parent, step.text) ? parent[step.text] : undefined;
  if (current === undefined && !step.optional)
    throw new Error(`there is no field ${step.text}; write ${step.text}? to allow that`);
  if (current === undefined && value === GONE) return parent;
  const field = patched(current, rest, value);
  return { ...parent, [step.text]: field === GONE ? undefined : field };
}

function valueOf({ type, value, parseValue }: Overlay['patches'][number]): unknown {
  if (type === 'remove') return GONE;
  if (type !== 'replace') throw new Error('the type must be replace or remove');
  if (!parseValue) return value;
  // Under a key, so that the manifest reader takes any value and flattens no list.
  const [document] = parseManifests(Buffer.from(`value:\n${value.replaceAll(/^/gm, '  ')}`));
  return isRecord(document) ? document['value'] : undefined;
}

/** Whether an overlay is meant for an object. Empty parts match everything. */
export function selects(
  { groupVersionKind, objectKey }: Overlay,
  { apiVersion, kind, metadata }: Manifest,
): boolean {
  const [version, group] = apiVersion.split('/').reverse();
  const actual: Record<string, string | undefined> = {
    group,
    version,
    kind,
    name: metadata.name,
    namespace: metadata.namespace,
  };
  return Object.entries({ ...groupVersionKind, ...objectKey }).every(
    ([part, wanted]) => !wanted || wanted === actual[part],
  );
}

const identity = ({ apiVersion, kind, metadata }: Partial<Manifest>): string =>
  [apiVersion, kind, metadata?.namespace, metadata?.name].join();

function applyPatch(object: Manifest, patch: Overlay['patches'][number], field: string): Manifest {
  try {
    const result = patched(object, stepsOf(patch.path), valueOf(patch)) as Manifest;
    if (identity(result) !== identity(object)) throw new Error('the kind, name and namespace are fixed');
    return result;
  } catch (error) {
    throw new InvalidSpec([`${field}: on ${object.kind} ${object.metadata.name}: ${messageOf(error)}`]);
  }
}

/** A patched copy. Paths are in go-patch's notation. Throws `InvalidSpec`, naming the patch that does not fit. */
export function applyOverlays(object: Manifest, overlays: Overlay[]): Manifest {
  let result = object;
  for (const [index, overlay] of overlays.entries()) {
    if (!selects(overlay, object)) continue;
    for (const [position, patch] of overlay.patches.entries()) {
      result = applyPatch(result, patch, `spec.k8sResourceOverlays[${index}].patches[${position}]`);
    }
  }
  return result;
}
