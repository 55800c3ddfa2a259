import { existsSync } from 'node:fs';
import { mkdtempDisposable, readdir, readFile, readlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';

const read = (path: string) => readFile(path, 'utf8');
const userNamespaceOf = (pid: string) => readlink(`/proc/${pid}/ns/user`).catch(() => undefined);

/** The names of the live processes in a user namespace. */
async function processesIn(namespace: string | undefined): Promise<string[]> {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const names = pids.map(async (pid) => {
    if ((await userNamespaceOf(pid)) !== namespace) return [];
    const [, name, state] = /\((.*)\) (\w)/.exec(await read(`/proc/${pid}/stat`).catch(() => '')) ?? [];
    return name && state !== 'Z' ? [name] : [];
  });
  return (await Promise.all(names)).flat();
}

const hostState = async () => ({
  mounts: await read('/proc/self/mountinfo'),
  links: await readdir('/sys/class/net'),
  settings: await Promise.all(
    ['net/ipv4/ip_forward', 'vm/overcommit_memory', 'kernel/panic', 'kernel/hostname'].map((name) =>
      read(`/proc/sys/${name}`),
    ),
  ),
});

// Both at once, which also shows that two clusters do not collide.
test.concurrent.for(['SIGINT', 'SIGKILL'] as const)(
  'leaves nothing behind after %s',
  async (signal, context) => {
    await using temp = await mkdtempDisposable(join(tmpdir(), 'teardown-'));
    const before = await hostState();
    const starter = execa('node', [join(import.meta.dirname, 'main.ts')], {
      env: { TMPDIR: temp.path },
      reject: false,
    });
    context.onTestFinished(() => void starter.kill('SIGKILL'));
    const { value: line } = await starter[Symbol.asyncIterator]().next();
    const [, kubeconfig = '', pid = ''] = /KUBECONFIG=(\/proc\/(\d+)\/.*)/.exec(String(line)) ?? [];
    if (!kubeconfig) throw new Error((await starter).stderr);
    await execa`kubectl --kubeconfig=${kubeconfig} run sleeper --image=busybox -- sleep 600`;
    await execa`kubectl --kubeconfig=${kubeconfig} wait --for=condition=Ready --timeout=60s pod/sleeper`;
    const namespace = await userNamespaceOf(pid);
    expect(await processesIn(namespace)).toEqual(expect.arrayContaining(['kubelet', 'etcd', 'sleep']));
    expect(await hostState()).toEqual(before);

    starter.kill(signal);
    await starter;

    await context.expect.poll(() => processesIn(namespace), { timeout: 20_000 }).toEqual([]);
    expect(existsSync(kubeconfig)).toBe(false);
    expect(await readdir(temp.path)).toEqual([]);
    expect(await hostState()).toEqual(before);
  },
);
