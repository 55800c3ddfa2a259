import { Fault } from './fault.ts';

/** Major, minor and patch. Throws code 25 for anything but a Fabric version. */
function parseVersion(version: string): [number, number, number] {
  const [, major, minor, patch = 0] = /^v?(\d+)\.(\d+)(?:\.(\d+))?(?:-[\w.]+)?$/i.exec(version) ?? [];
  if (!major) throw new Fault('InvalidVersion', 'spec.version: expected a Fabric version such as 2.5.8');
  return [Number(major), Number(minor), Number(patch)];
}

export function atLeast(version: string, floor: string): boolean {
  const least = parseVersion(floor);
  const steps = parseVersion(version).map((part, index) => part - (least[index] ?? 0));
  return (steps.find(Boolean) ?? 0) >= 0;
}

/** `2.5` of `v2.5.8-1`. */
export const releaseOf = (version: string): string => parseVersion(version).slice(0, 2).join('.');
/** `2.5.8` of `v2.5.8-1`. */
export const bareVersion = (version: string): string => version.replace(/^v|-.*$/gi, '');

/** Whether the orderer has an admin endpoint, and so can run with no system channel. */
export const hasAdmin = (version: string): boolean => atLeast(version, '2.4.1');

/** Whether Raft knows a consenter by its key, so that a renewed TLS certificate needs no channel update. */
export const survivesTlsRenewal = (version: string): boolean =>
  atLeast(version, atLeast(version, '2.0') ? '2.2.1' : '1.4.9');
