import { existsSync } from 'node:fs';
import { Admin, ROOT } from '@quintet/test-kit';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';

test('the demo makes every example Ready, proves it, lends its cluster to kubectl, and ends on Ctrl-C', async () => {
  // As a new user runs it: with no real neighbours at hand.
  const demo = execa('node', ['tools/demo/src/main.ts'], {
    cwd: ROOT,
    all: true,
    reject: false,
    env: { NEIGHBOUR_BIN: '' },
  });
  onTestFinished(() => void demo.kill());
  let output = '';
  for await (const line of demo.iterable({ from: 'all' })) {
    output += `${line}\n`;
    if (!line.startsWith('Press Ctrl-C')) continue;
    const admin = new Admin(/KUBECONFIG=(\S+)/.exec(output)[1]);
    output += await admin.run('kubectl', ['get', 'zk', '--no-headers']);
    demo.kill('SIGINT');
  }
  expect(output).toMatch(/wrote (hello-\w+) to \/demo.*\n.*read \1 back/);
  expect(output).toMatch(/^example +3 +3 +3\.9\.4/m);
  expect((await demo).exitCode).toBe(0);
  expect(existsSync(/KUBECONFIG=(\S+)/.exec(output)[1])).toBe(false);
});
