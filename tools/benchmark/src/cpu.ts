import { readFileSync } from 'node:fs';

/** Linux counts CPU time in hundredths of a second, whatever the kernel's own tick. */
const TICKS = 100;

const seconds = (ticks: string[]): number => ticks.reduce((total, each) => total + Number(each), 0) / TICKS;

/** With the subprocesses that it has waited for. */
function cpuOf(pid: number): { name: string; seconds: number } {
  const [, name = '', rest = ''] = /\((.*)\) (.*)/s.exec(readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? [];
  return { name, seconds: seconds(rest.split(' ').slice(11, 15)) };
}

export type Cpu = Record<'cpu' | 'serverCpu' | 'harnessCpu' | 'foreignCpu', number>;

/** The CPU seconds so far of this process's `kube-apiserver` or `etcd`. */
export function cpuOfServer(program: string): number {
  const children = readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').match(/\d+/g) ?? [];
  return children
    .map((pid) => cpuOf(Number(pid)))
    .filter(({ name }) => name === program)
    .reduce((total, each) => total + each.seconds, 0);
}

function cpuSoFar(operator: number | undefined): Cpu {
  const serverCpu = cpuOfServer('kube-apiserver') + cpuOfServer('etcd');
  const [cpu, harnessCpu] = [operator ? cpuOf(operator).seconds : 0, cpuOf(process.pid).seconds];
  // User, nice and system time.
  const machine = seconds(readFileSync('/proc/stat', 'utf8').split(/\s+/).slice(1, 4));
  return { cpu, serverCpu, harnessCpu, foreignCpu: machine - cpu - serverCpu - harnessCpu };
}

/** Returns a function that says where the machine's CPU time has gone since this call. */
export function meterCpu(operator: number | undefined): () => Cpu {
  const before = cpuSoFar(operator);
  return () => {
    const after = Object.entries(cpuSoFar(operator));
    return Object.fromEntries(
      after.map(([key, value]) => [
        key,
        Math.max(0, Math.round((value - before[key as keyof Cpu]) * TICKS) / TICKS),
      ]),
    ) as Cpu;
  };
}
