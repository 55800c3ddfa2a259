import { chmod } from 'node:fs/promises';
import { defineConfig } from 'rolldown';

const file = 'dist/main.mjs';

/** Bundles the operator in the current folder into one self-contained program. */
export default defineConfig({
  input: 'src/main.ts',
  platform: 'node',
  // client-node does not declare itself free of side effects, and most of it goes unused.
  treeshake: { moduleSideEffects: (id) => !id.includes('@kubernetes/client-node') },
  output: {
    file,
    minify: true,
    codeSplitting: false,
    // The flag saves about 30 MiB under load, and NODE_OPTIONS cannot carry it.
    postBanner: '#!/usr/bin/env -S node --optimize-for-size',
  },
  plugins: [{ name: 'executable', writeBundle: () => chmod(file, 0o755) }],
});
