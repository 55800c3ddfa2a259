import { Failure } from '@quintet/shared-k8s';
import { MINORS, type Minor } from './minors.ts';

export interface Version {
  /** major.minor.patch: the tag of the images. */
  full: string;
  /** The supported minor that it is installed as. */
  minor: Minor;
}

/** Orders dotted versions by their numbers. */
export function compareReleases(a: string, b: string): number {
  return a.localeCompare(b, 'en', { numeric: true });
}

/** Reads `spec.version`. With `allowNewer`, a later minor is installed as the newest known one is. */
export function resolveVersion(text: string, allowNewer: boolean): Version {
  const supported = Object.keys(MINORS) as Minor[];
  const [, given = '', patch] = /^(\d+\.\d+)(\.(?:0|[1-9]\d*))?$/.exec(text) ?? [];
  const known = supported.find((minor) => minor === given);
  if (known) return { full: patch ? text : MINORS[known].newest, minor: known };
  const last = supported.at(-1);
  if (allowNewer && last && compareReleases(given, last) > 0)
    return { full: given + (patch ?? '.0'), minor: last };
  const message = `spec.version: ${JSON.stringify(text)} is not supported; use ${supported.join(' or ')}, with or without a patch number`;
  throw new Failure('UnsupportedVersion', message, { terminal: true });
}
