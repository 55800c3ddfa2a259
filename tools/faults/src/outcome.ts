import { isRecord, type KubeObject } from '@quintet/shared-k8s';
import { USERS_OWN, type Run } from './run.ts';
import type { Rule, Subject } from './subject.ts';
import { titleOf, versionOf, View } from './view.ts';

/** A run's end state, as a value for each path. */
export type Outcome = Map<string, string>;

const CHANCE_FIELDS = /^(resourceVersion|generation|observedGeneration|clusterIPs?|nodePort|podIPs?)$/;
const CHANCE_TEXT: [RegExp, string][] = [
  [/-----BEGIN [^]*?-----END [A-Z ]+-----|LS0tLS1CRUdJT[\w+/=]+/g, '<pem>'],
  [/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, '<uid>'],
  [/\d{4}-\d\d-\d\dT\d\d[:.]\d\d[:.]\d\d(\.\d+)?Z/g, '<time>'],
  [/\b([\da-f]{20}|[\da-f]{64})\b/g, '<hash>'],
  [/\b127\.\d+\.\d+\.\d+/g, '<ip>'],
];

function* leaves(value: unknown, path: string): Generator<[string, string]> {
  if (!Array.isArray(value) && !isRecord(value)) return yield [path, String(value)];
  for (const [key, child] of Object.entries(value)) {
    // The order of conditions is that in which they first held.
    const name = path.endsWith('.conditions') ? (child as { type: string }).type : key;
    if (child !== undefined && !CHANCE_FIELDS.test(key)) yield* leaves(child, `${path}.${name}`);
  }
}

function decoded(object: KubeObject): KubeObject {
  const copy = structuredClone(object) as KubeObject & Record<string, Record<string, string>>;
  const data = copy[object.kind === 'Secret' ? 'data' : 'binaryData'] ?? {};
  for (const [key, value] of Object.entries(data)) data[key] = Buffer.from(value, 'base64').toString();
  return copy;
}

/**
 * All that a run has left in the cluster, less what is left to chance. It also says which
 * objects are still those from before `when`, so that one deleted and made again is no match.
 */
export function outcomeOf(run: Run, subject: Subject, tuned: boolean): Outcome {
  const plain = (text: string): string =>
    CHANCE_TEXT.reduce(
      (result, [pattern, mark]) => result.replaceAll(pattern, mark),
      run.names.reduce((result, name, index) => result.replaceAll(name, `<name${index}>`), text),
    );
  const { rebuilds } = subject.scenarios[run.seed.scenario] ?? {};
  const earlier = new Set(
    run.steps
      .slice(0, run.began)
      .flatMap(({ object }) => (rebuilds?.test(titleOf(object)) ? [] : [object.metadata.uid])),
  );
  const entries = run.view.all().flatMap((stored) => {
    const object = subject.blur ? subject.blur(decoded(stored), tuned) : decoded(stored);
    return object ? [...leaves({ ...object, kept: earlier.has(stored.metadata.uid) }, titleOf(object))] : [];
  });
  return new Map(entries.map(([path, value]) => [plain(path), plain(value)]));
}

export function differences(calm: Outcome, disturbed: Outcome): string[] {
  const shown = (value: string | undefined): string =>
    value === undefined ? 'absent' : JSON.stringify(value.slice(0, 400));
  return [...new Set([...calm.keys(), ...disturbed.keys()])]
    .filter((path) => calm.get(path) !== disturbed.get(path))
    .map(
      (path) =>
        `${path.slice(0, 200)} is ${shown(disturbed.get(path))}, but ${shown(calm.get(path))} in the calm run`,
    );
}

const SHARED_RULES: Record<string, Rule> = {
  "a user's own object is never deleted": (_view, { type, object }) =>
    type !== 'DELETED' || !object.metadata.labels?.[USERS_OWN],
};

/** Replays a run's changes in etcd's order, which spans all kinds, and names the first to break each rule. */
export function breaches({ steps }: Run, { rules }: Subject): string[] {
  const view = new View();
  const broken = new Map<string, string>();
  for (const step of steps.toSorted((a, b) => versionOf(a.object) - versionOf(b.object))) {
    view.apply(step);
    for (const [name, holds] of Object.entries({ ...SHARED_RULES, ...rules })) {
      if (!broken.has(name) && !holds(view, step))
        broken.set(
          name,
          `the rule "${name}" broke when ${titleOf(step.object)} was ${step.type.toLowerCase()}`,
        );
    }
  }
  return [...broken.values()];
}
