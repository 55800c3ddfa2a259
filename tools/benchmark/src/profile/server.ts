import { gunzipSync } from 'node:zlib';
import { execa } from 'execa';
import { Profile } from 'pprof-format';
import type { Parts, Sample } from './shares.ts';

export const SERVER_PARTS: Parts = {
  'garbage collection': /^runtime\.(gcBgMarkWorker|gcAssistAlloc|bgsweep|bgscavenge)/,
  RBAC: /rbac\/validation\.|authorizer\/rbac\./,
  watches: /handlers\.\(\*WatchServer\)|cacher\.\(\*cacheWatcher\)/,
  writes:
    /handlers\.\w*\.?(createHandler|PatchResource|UpdateResource|DeleteResource|\(\*patcher\))|registry\.\(\*Store\)\.(Create|Update|Delete)/,
  reads: /handlers\.\w*\.?(getResourceHandler|ListResource)/,
};

/** What kube-apiserver does in the next `seconds`. */
export async function profileServer(kubeconfig: string, seconds: number): Promise<Sample[]> {
  const args = ['--kubeconfig', kubeconfig, 'get', '--raw', `/debug/pprof/profile?seconds=${seconds}`];
  const { stdout } = await execa('kubectl', args, { encoding: 'buffer', stripFinalNewline: false });
  const { sample, location, function: functions, stringTable } = Profile.decode(gunzipSync(stdout));
  const names = new Map(functions.map(({ id, name }) => [id, stringTable.strings[Number(name)] ?? '']));
  const frames = new Map(
    location.map(({ id, line }) => [id, line.map((at) => names.get(at.functionId) ?? '')]),
  );
  return sample.map(({ value, locationId }) => ({
    weight: Number(value[0]),
    stack: locationId.flatMap((id) => frames.get(id) ?? []),
  }));
}
