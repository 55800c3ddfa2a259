import { runOperator } from '@quintet/shared-k8s';
import manifest from '../package.json' with { type: 'json' };
import { controllers, flags, settingsOf } from './controllers.ts';
import { release } from './reconciler/removal.ts';
import { renderAll } from './render.ts';

await runOperator({
  name: 'istio-operator',
  version: manifest.version,
  description: manifest.description,
  flags,
  controllers,
  render: {
    description: 'validate resources, and print their ignored fields and their children, with no cluster',
    run: async (resources, given) => ({ output: renderAll(resources, settingsOf(given)), faults: [] }),
  },
  commands: {
    release: {
      description:
        'drop the finalizers and mark all as Unmanaged; run it once the operator is stopped for good',
      run: release,
    },
  },
});
