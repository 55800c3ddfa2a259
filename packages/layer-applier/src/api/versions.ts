import Range from 'semver/classes/range.js';
import validRange from 'semver/ranges/valid.js';

/** An entry of `dependsOn`. */
export interface Dependency {
  name: string;
  /** Undefined accepts any. */
  version?: string;
}

// Loose, because versions such as 0.1.01 are in use.
const LOOSE = { loose: true };

export function parseDependency(text: string): Dependency {
  const at = text.indexOf('@');
  return at < 0 ? { name: text } : { name: text.slice(0, at), version: text.slice(at + 1) };
}

const isRange = (wanted: string): boolean => /^[<>=~^]/.test(wanted);

/** What is wrong with an entry of `dependsOn`, if anything. */
export function dependencyFault({ name, version }: Dependency): string | undefined {
  if (!name || version === '') return 'expected name or name@version';
  if (!version || !isRange(version)) return undefined;
  // A loose range skips the terms that it cannot read, so each is tried alone.
  const terms = version
    .replaceAll(/([<>=~^])\s+/g, '$1')
    .split(/\s+|\|\|/)
    .filter(Boolean);
  return terms.every((term) => validRange(term, LOOSE) !== null)
    ? undefined
    : `${version} is not a version range such as >=1.2 <2`;
}

/** A version is opaque text, unless the wanted one starts with an operator. */
export function accepts({ version: wanted }: Dependency, version: string | undefined): boolean {
  if (wanted === undefined) return true;
  if (!isRange(wanted)) return wanted === version;
  const [, major, minor = '.0', patch = '.0', rest = ''] =
    /^v?(\d+)(\.\d+)?(\.\d+)?([-+].*)?$/.exec(version ?? '') ?? [];
  return major !== undefined && new Range(wanted, LOOSE).test(major + minor + patch + rest);
}

export const K8S_VERSION = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:[-+].*)?$/;

/** Compares numbers only, so `v1.30.0-eks-1` reaches `1.30`. */
export function reaches(server: string, lowest: string): boolean {
  const numbers = (text: string): number[] =>
    K8S_VERSION.exec(text)
      ?.slice(1)
      .map((part) => Number(part) || 0) ?? [];
  const have = numbers(server);
  const gaps = numbers(lowest).map((part, index) => (have[index] ?? 0) - part);
  return (gaps.find(Boolean) ?? 0) >= 0;
}
