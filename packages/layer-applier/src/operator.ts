import {
  defineController,
  positiveDuration,
  runOperator,
  type ControllerDefinition,
  type Declared,
} from '@quintet/shared-k8s';
import * as z from 'zod';
import manifest from '../package.json' with { type: 'json' };
import { addonsLayer, FINALIZER } from './api/addons-layer.ts';
import { validateName, type Spec } from './api/spec.ts';
import { ArtifactStore } from './artifact/store.ts';
import { exportStates } from './metrics.ts';
import { finalize } from './reconciler/finalize.ts';
import { reconcile } from './reconciler/reconcile.ts';
import { reporting } from './reconciler/status.ts';
import { Watches } from './reconciler/watches.ts';
import { Workshop } from './reconciler/workshop.ts';
import { renderLayers } from './render.ts';

const { RUNTIME_NAMESPACE, POD_NAMESPACE, WATCH_NAMESPACE, SC_HOST, SC_TIMEOUT, DATA_PATH } = process.env;

const optional = (fallback: string | undefined): z.ZodType<string | undefined> =>
  fallback ? z.string().prefault(fallback) : z.string().optional();

const flags = {
  runtimeNamespace: optional(RUNTIME_NAMESPACE || POD_NAMESPACE).describe(
    'the namespace of sources and manifests that name none; also RUNTIME_NAMESPACE, else POD_NAMESPACE',
  ),
  sourceHost: optional(SC_HOST).describe('replaces the host:port of artifact URLs; also SC_HOST'),
  sourceTimeout: positiveDuration
    .prefault(SC_TIMEOUT || '15s')
    .describe('how long one download may take; also SC_TIMEOUT'),
  dataPath: optional(DATA_PATH).describe('scratch space for artifacts, one for each process; also DATA_PATH'),
  maxArtifactSize: z.coerce
    .number<string>()
    .positive()
    .prefault('100')
    .describe('the most MiB that an artifact may unpack to'),
};

const checkout = z.string().transform((text) => {
  const entries = text.split(',').map((entry): [string, string] => {
    const [, source = '', folder = ''] = /^(?:([a-z\d.-]+)=)?(.*)$/s.exec(entry) ?? [];
    return [source, folder];
  });
  return new Map(entries);
});

function layerController(given: z.output<z.ZodObject<typeof flags>>): ControllerDefinition {
  let shop: Workshop;
  return defineController({
    resource: addonsLayer,
    // Each step has a deadline of its own; this one allows for thousands of writes to a busy server.
    timeoutMs: 600_000,
    render: (_spec, { name }) => {
      validateName(name);
      return [];
    },
    triggers: ({ cluster, wake, resources }) => {
      const { runtimeNamespace: namespace, maxArtifactSize } = given;
      if (!namespace) throw new Error('set RUNTIME_NAMESPACE or --runtime-namespace');
      if (WATCH_NAMESPACE) throw new Error('WATCH_NAMESPACE cannot apply: layers span the cluster');
      const artifacts = new ArtifactStore({ ...given, maxBytes: maxArtifactSize * 2 ** 20 });
      shop = new Workshop({
        watches: new Watches(cluster, wake),
        artifacts,
        namespace,
        fieldManager: cluster.fieldManager,
      });
      exportStates(resources);
    },
    reconcile: async (pass) => {
      await reporting(pass, shop, () => reconcile(pass, shop));
    },
    finalizer: { name: FINALIZER, finalize: (pass) => reporting(pass, shop, () => finalize(pass, shop)) },
  });
}

await runOperator({
  name: 'layer-applier',
  version: manifest.version,
  description: manifest.description,
  flags,
  controllers: (given) => [layerController(given)],
  render: {
    description: 'check layers against a checkout and print their order and manifests, with no cluster',
    flags: {
      checkout: checkout
        .prefault('.')
        .describe("the root of the sources' files: FOLDER, or SOURCE=FOLDER,..."),
    },
    run: (layers, given) => renderLayers(layers as Declared<Spec>[], given),
  },
});
