// make version
import { ROOT } from '@quintet/test-kit';
import { execa } from 'execa';
import { chartFileOf } from './generated.ts';
import { manifestOf, OPERATORS } from './operators.ts';
import { write } from './write.ts';

const run = execa({ cwd: ROOT, stdio: 'inherit' });
const before = new Map(['shared-k8s', ...OPERATORS].map((folder) => [folder, manifestOf(folder).version]));
const isBumped = (folder: string): boolean => manifestOf(folder).version !== before.get(folder);

await run`changeset version`;

// The runtime is bundled into the operators, so changesets sees no dependency, yet its fixes reach users only through them.
const behind = OPERATORS.filter((operator) => isBumped('shared-k8s') && !isBumped(operator));
if (behind.length > 0) {
  const bumps = behind.map((operator) => `'${manifestOf(operator).name}': patch\n`).join('');
  const summary = `Built with @quintet/shared-k8s ${manifestOf('shared-k8s').version}.`;
  write({ '.changeset/new-runtime.md': `---\n${bumps}---\n\n${summary}\n` });
  await run`changeset version`;
}

for (const operator of OPERATORS) write(chartFileOf(operator));
await run`npm install --package-lock-only --ignore-scripts --prefer-offline --no-audit --no-fund`;
