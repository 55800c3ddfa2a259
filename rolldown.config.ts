import { chmod, copyFile, readFile, writeFile } from 'node:fs/promises';
import { defineConfig } from 'rolldown';
import license from 'rollup-plugin-license';
import { NODE_FLAGS } from './packages/shared-k8s/src/process/node-flags.ts';

const SHEBANG = `#!/usr/bin/env -S node ${NODE_FLAGS.join(' ')}`;

/** The package's command. It is a file of its own because an old Node fails on the bundle before running any of it. */
const launcher = (name: string, major: number): string => `${SHEBANG}
if (parseInt(process.versions.node) >= ${major}) import('./main.mjs');
else {
  console.error('${name} needs Node ${major} or later, and this is Node ' + process.versions.node + '.');
  process.exitCode = 1;
}
`;

/** One character past ASCII makes Node hold the whole source at two bytes each, and `charset` passes over comments. */
const escapeNotices = (code: string): string =>
  code.replaceAll(/^\/\*! .*?\*\//gm, (notice) =>
    notice.replaceAll(/\P{ASCII}/gu, (letter) => `&#${letter.codePointAt(0)};`),
  );

async function finish(): Promise<void> {
  const { bin, engines } = JSON.parse(await readFile('package.json', 'utf8'));
  await writeFile('dist/cli.mjs', launcher(Object.keys(bin).join(), Number(engines.node.replace('>=', ''))));
  await writeFile('dist/main.mjs', escapeNotices(await readFile('dist/main.mjs', 'utf8')));
  await Promise.all(['dist/cli.mjs', 'dist/main.mjs'].map((file) => chmod(file, 0o755)));
  await copyFile('../../LICENSE', 'dist/LICENSE');
}

/** Bundles the operator in the current folder into one self-contained program. */
export default defineConfig({
  input: 'src/main.ts',
  platform: 'node',
  // client-node does not declare itself free of side effects, and most of it goes unused.
  treeshake: { moduleSideEffects: (id) => !id.includes('@kubernetes/client-node') },
  output: {
    file: 'dist/main.mjs',
    minify: true,
    charset: 'ascii',
    codeSplitting: false,
    postBanner: SHEBANG,
  },
  plugins: [
    license({ thirdParty: { output: 'dist/THIRD-PARTY-LICENSES' } }),
    { name: 'finish', writeBundle: finish },
  ],
});
