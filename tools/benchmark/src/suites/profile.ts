import getPort from 'get-port';
import type { Bench } from '../bench.ts';
import { cpuOfServer } from '../cpu.ts';
import { PROFILED, type Figure } from '../measure.ts';
import { OPERATOR_PARTS, profileOperator } from '../profile/operator.ts';
import { profileServer, SERVER_PARTS } from '../profile/server.ts';
import { sharesOf, type Sample } from '../profile/shares.ts';
import { startOurs } from '../program.ts';

/** Both profilers must be told their length beforehand, and a batch's is not known. */
const SLICE_S = 5;

async function during(task: Promise<unknown>, slice: () => Promise<Sample[]>): Promise<Sample[]> {
  const [slices, ended] = [[] as Sample[][], new AbortController()];
  const end = (): void => ended.abort();
  task.then(end, end);
  while (!ended.signal.aborted) slices.push(await slice());
  return slices.flat();
}

/** Converges a batch under the profilers, and says what the CPU time for one resource was spent on. */
export async function* profile(bench: Bench, size: number): AsyncGenerator<Figure> {
  const { rig, side } = bench.stage;
  const address = `127.0.0.1:${await getPort({ host: '127.0.0.1' })}`;
  if (side === 'quintet') {
    await bench.stop();
    bench.program = await startOurs(rig, [`--profile-bind-address=${address}`]);
  }
  const wanted = await bench.draft(size);
  const etcdBefore = cpuOfServer('etcd');
  const batch = bench
    .converge(wanted)
    .then(({ cpu }) => ({ ...cpu, etcd: cpuOfServer('etcd') - etcdBefore }));
  const [{ serverCpu, etcd }, server, operator] = await Promise.all([
    batch,
    during(batch, () => profileServer(rig.plane.systemKubeconfig, SLICE_S)),
    side === 'quintet' ? during(batch, () => profileOperator(address, SLICE_S)) : undefined,
  ]);

  const each = (part: string, seconds: number): Figure => ({
    what: PROFILED.server + part,
    value: (seconds * 1000) / size,
    unit: 'ms',
  });
  for (const [part, share] of Object.entries(sharesOf(server, SERVER_PARTS)))
    yield each(part, share * (serverCpu - etcd));
  yield each('etcd', etcd);
  // The profiler costs the operator much, so only the shares are of use.
  for (const [part, share] of Object.entries(operator ? sharesOf(operator, OPERATOR_PARTS) : {}))
    yield { what: PROFILED.operator + part, value: share * 100, unit: '%' };
}
