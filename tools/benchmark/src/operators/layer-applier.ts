import { setTimeout as sleep } from 'node:timers/promises';
import {
  addonsLayer,
  archiveOf,
  ArtifactServer,
  gitRepository,
  helmRelease,
  installStandInCrds,
  layerManifest,
  markRelease,
  markSource,
  playHelmController,
  releaseManifest,
  type Files,
} from '@quintet/layer-applier/testing';
import { isWrite, startRig, until, type OperatorProcess, type Rig } from '@quintet/test-kit';
import { percentile, timed, type Measurement } from '../measure.ts';

// Flux is played by the stand-in, so that the figures are the operator's own.

const LAYERS = Number(process.env['LAYERS'] ?? 50);
const RELEASES = 40;
const CHAIN = 30;
const LARGE_RELEASES = 2000;
const REST_MS = 15_000;
const VALUES = Object.fromEntries(
  Array.from({ length: 15 }, (_, index) => [`setting${index}`, `value of setting ${index}`]),
);

interface Bench extends Rig {
  server: ArtifactServer;
  operator: OperatorProcess;
}

const names = (stem: string, count: number): string[] =>
  Array.from({ length: count }, (_, index) => `${stem}-${index}`);
const release = (name: string, values: object = VALUES): object =>
  releaseManifest('default', name, { values });

async function publish({ admin, server }: Bench, name: string, files: Files): Promise<void> {
  const { apiVersion, kind } = gitRepository;
  const source = await admin.client.apply(gitRepository, {
    apiVersion,
    kind,
    metadata: { namespace: 'default', name },
  });
  await markSource(admin.client, source, server.offer(await archiveOf(files)));
}

function create({ admin }: Bench, source: string, name: string, spec: object = {}): Promise<unknown> {
  const from = { namespace: 'default', name: source, path: `./${name}` };
  return admin.client.create(addonsLayer, layerManifest(name, { source: from, timeout: '10m', ...spec }));
}

const reached = ({ operator }: Bench, count: number): Promise<unknown> =>
  until(
    'the layers to be Deployed',
    async () => {
      await sleep(500);
      return (await operator.metrics()).match(/type="Deployed",status="True"\} 1$/gm)?.length === count;
    },
    600_000,
  );

/** By the API server's own clock: from receiving a release's Ready to receiving the next layer's dry run. */
async function* handovers(bench: Bench): AsyncGenerator<Measurement> {
  const { admin, operator, plane } = bench;
  const layers = names('chain', CHAIN + 1);
  await publish(
    bench,
    'chain',
    Object.fromEntries(layers.map((name) => [`${name}/release.yaml`, [release(name, { manual: true })]])),
  );
  for (const [index, name] of layers.entries())
    await create(bench, 'chain', name, {
      prereqs: { dependsOn: layers.slice(Math.max(0, index - 1), index) },
    });
  await operator.idle();
  for (const name of layers)
    await markRelease(admin.client, await admin.waitFor(helmRelease, { namespace: 'default', name }));
  await reached(bench, layers.length);
  const audit = (await plane.audit()).filter(({ resource }) => resource === helmRelease.plural);
  const timeOf = (name: string | undefined, mark: string): number =>
    Date.parse(audit.find((entry) => entry.name === name && entry.uri.includes(mark))?.time ?? '');
  const samples = layers
    .slice(1)
    .map((name, index) => timeOf(name, 'dryRun') - timeOf(layers[index], '/status'));
  const what = "time from a layer's last Ready to the next one's dry run";
  yield { what: `${what}, median`, value: percentile(samples, 0.5), unit: 'ms', limit: 100 };
  yield { what: `${what}, worst of ${CHAIN}`, value: percentile(samples, 1), unit: 'ms' };
}

async function* fleet(bench: Bench): AsyncGenerator<Measurement> {
  const { operator } = bench;
  const layers = names('fleet', LAYERS);
  const files = layers.flatMap((layer) =>
    names(layer, RELEASES).map((name) => [`${layer}/${name}.yaml`, [release(name)]]),
  );
  await publish(bench, 'fleet', Object.fromEntries(files) as Files);
  const requests = async (): Promise<number> =>
    (await bench.requests()).filter(({ verb, resource }) => verb !== 'watch' && resource !== 'leases').length;
  const before = await requests();
  const time = await timed(() =>
    Promise.all([
      ...layers.map((layer) => create(bench, 'fleet', layer)),
      reached(bench, CHAIN + 1 + LAYERS),
    ]),
  );
  await operator.idle();
  const [after, work] = [await requests(), await operator.metric('layer_')];
  yield {
    what: `time for ${LAYERS} layers of ${RELEASES} releases to be Deployed`,
    value: time / 1000,
    unit: 's',
  };
  yield { what: 'requests for each release', value: (after - before) / files.length, unit: 'requests' };
  yield { what: 'RSS at its peak', value: (await operator.memory()).peakMiB, unit: 'MiB', limit: 150 };

  const passes = (): Promise<number> => operator.metric('controller_runtime_reconcile_total');
  const due = (await passes()) + LAYERS;
  for (const name of layers)
    await bench.admin.client.patch(addonsLayer, { name }, { metadata: { labels: { woken: 'yes' } } });
  await Promise.all([until('a pass over each layer', async () => (await passes()) >= due), sleep(REST_MS)]);
  const rest = `in ${REST_MS / 1000} s at rest with a pass over each layer`;
  yield { what: `requests ${rest}`, value: (await requests()) - after, unit: 'requests', limit: 0 };
  yield {
    what: `downloads and subprocesses ${rest}`,
    value: (await operator.metric('layer_')) - work,
    unit: 'runs',
    limit: 0,
  };

  await operator.stop();
  const writes = (await bench.requests()).filter(isWrite).length;
  const restart = await timed(async () => {
    bench.operator = await bench.start();
    await until(
      'a pass over each layer',
      async () => (await bench.operator.metric('controller_runtime_reconcile_total')) >= CHAIN + 1 + LAYERS,
    );
  });
  yield { what: 'time to restart and check every layer', value: restart / 1000, unit: 's' };
  yield {
    what: 'writes on that restart',
    value: (await bench.requests()).filter(isWrite).length - writes,
    unit: 'requests',
    limit: 0,
  };
  yield {
    what: 'RSS at its peak after that restart',
    value: (await bench.operator.memory()).peakMiB,
    unit: 'MiB',
    limit: 150,
  };
}

/** A layer that is read but never applied, since it waits for a dependency. */
async function* largeArtifact(bench: Bench): AsyncGenerator<Measurement> {
  await publish(bench, 'large', {
    'large/all.yaml': names('large', LARGE_RELEASES).map((name) =>
      release(name, { copies: Array(8).fill(VALUES) }),
    ),
  });
  const probes: number[] = [];
  const isRead = async (): Promise<boolean> =>
    Boolean((await bench.admin.client.get(addonsLayer, { name: 'large' }))?.status?.lastAttemptedRevision);
  const time = await timed(async () => {
    await create(bench, 'large', 'large', { prereqs: { dependsOn: ['absent'] } });
    while (!(await sleep(20).then(isRead)))
      probes.push(await timed(() => fetch(`${bench.operator.url}/healthz`).then((reply) => reply.text())));
  });
  yield { what: `time to read one file of ${LARGE_RELEASES} releases, 10 MB`, value: time / 1000, unit: 's' };
  yield { what: 'slowest health probe meanwhile', value: percentile(probes, 1), unit: 'ms', limit: 1000 };
}

export default async function* (): AsyncGenerator<Measurement> {
  const [rig, server] = await Promise.all([startRig('layer-applier'), new ArtifactServer().start()]);
  try {
    await installStandInCrds(rig.admin);
    playHelmController(rig.admin.cluster);
    const bench = { ...rig, server, operator: await rig.start() };
    yield { what: 'RSS with no layer', value: (await bench.operator.memory()).rssMiB, unit: 'MiB' };
    for (const part of [handovers, fleet, largeArtifact]) yield* part(bench);
  } finally {
    server.stop();
    await rig.stop();
  }
}
