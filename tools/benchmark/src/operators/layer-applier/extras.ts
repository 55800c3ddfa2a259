import { setTimeout as sleep } from 'node:timers/promises';
import { addonsLayer, helmRelease, markRelease, type Files } from '@quintet/layer-applier/testing';
import { until, type OperatorProcess } from '@quintet/test-kit';
import type { Bench } from '../../bench.ts';
import { Lookout } from '../../lookout.ts';
import { namesOf, percentile, timed, type Figure } from '../../measure.ts';
import { NAMESPACE } from '../../scenario.ts';
import { BUDGET_MIB } from '../../suites/footprint.ts';
import { layerOf, publish, release, VALUES } from './layers.ts';

const LAYERS = 50;
const RELEASES = 40;
const CHAIN = 30;
const LARGE_RELEASES = 2000;

/** By the API server's own clock: from receiving a release's Ready to receiving the next layer's dry run. */
async function* handovers(bench: Bench): AsyncGenerator<Figure> {
  const { rig, world } = bench.stage;
  const names = namesOf('chain', CHAIN + 1);
  const files = names.map((name) => [`${name}/release.yaml`, [release(name, { manual: true })]]);
  await publish(bench.stage, 'chain', Object.fromEntries(files) as Files);
  const releases = new Lookout(world.cluster, { kind: helmRelease });
  const deployed = bench.converge(
    names.map((name, index) =>
      layerOf('chain', name, { prereqs: { dependsOn: names.slice(Math.max(0, index - 1), index) } }),
    ),
  );
  await bench.settle();
  // As the administrator, whose requests are in the audit log.
  for (const name of names)
    await markRelease(rig.admin.client, await releases.when({ namespace: NAMESPACE, name }));
  await deployed;
  const audit = (await rig.plane.audit()).filter(({ resource }) => resource === helmRelease.plural);
  const timeOf = (name: string | undefined, mark: string): number =>
    Date.parse(audit.find((entry) => entry.name === name && entry.uri.includes(mark))?.time ?? '');
  const samples = names
    .slice(1)
    .map((name, index) => timeOf(name, 'dryRun') - timeOf(names[index], '/status'));
  const what = "time from a layer's last Ready to the next one's dry run";
  yield { what: `${what}, median`, value: percentile(samples, 0.5), unit: 'ms', limit: 100 };
  yield { what: `${what}, worst of ${CHAIN}`, value: percentile(samples, 1), unit: 'ms' };
}

async function* fleet(bench: Bench, operator: OperatorProcess): AsyncGenerator<Figure> {
  const names = namesOf('fleet', LAYERS);
  const files = names.flatMap((layer) =>
    namesOf(layer, RELEASES).map((name) => [`${layer}/${name}.yaml`, [release(name)]]),
  );
  await publish(bench.stage, 'fleet', Object.fromEntries(files) as Files);
  const { ms, converged } = await bench.converge(names.map((name) => layerOf('fleet', name)));
  const subject = `${LAYERS} layers of ${RELEASES} releases`;
  yield { what: `time for ${subject} to be Deployed`, value: ms / 1000, unit: 's', cut: converged < LAYERS };
  await operator.idle();
  yield {
    what: `RSS at its peak with ${subject}`,
    value: (await operator.memory()).peakMiB,
    unit: 'MiB',
    limit: BUDGET_MIB,
  };

  const [requests, work] = [(await bench.requests()).length, await operator.metric('layer_')];
  const passes = (): Promise<number> => operator.metric('controller_runtime_reconcile_total');
  const due = (await passes()) + LAYERS;
  for (const name of names)
    await bench.stage.world.client.patch(addonsLayer, { name }, { metadata: { labels: { woken: 'yes' } } });
  await until('a pass over each layer', async () => (await passes()) >= due);
  await operator.idle();
  const rest = 'in a pass over each settled layer';
  yield {
    what: `requests ${rest}`,
    value: (await bench.requests()).length - requests,
    unit: 'requests',
    limit: 0,
  };
  yield {
    what: `downloads and subprocesses ${rest}`,
    value: (await operator.metric('layer_')) - work,
    unit: 'runs',
    limit: 0,
  };
}

/** A layer that is read but never applied, since it waits for a dependency. */
async function* largeArtifact(
  { stage, resources }: Bench,
  operator: OperatorProcess,
): AsyncGenerator<Figure> {
  const releases = namesOf('large', LARGE_RELEASES).map((name) =>
    release(name, { copies: Array(8).fill(VALUES) }),
  );
  await publish(stage, 'large', { 'large/all.yaml': releases });
  const probes: number[] = [];
  const time = await timed(async () => {
    await stage.world.client.create(
      addonsLayer,
      layerOf('large', 'large', { prereqs: { dependsOn: ['absent'] } }),
    );
    while (!('lastAttemptedRevision' in (resources.cache.get('large')?.status ?? {}))) {
      probes.push(await timed(() => fetch(`${operator.url}/healthz`).then((reply) => reply.text())));
      await sleep(20);
    }
  });
  yield { what: `time to read one file of ${LARGE_RELEASES} releases, 10 MB`, value: time / 1000, unit: 's' };
  yield {
    what: 'slowest health probe while that file is read',
    value: percentile(probes, 1),
    unit: 'ms',
    limit: 1000,
  };
}

export async function* extras(bench: Bench): AsyncGenerator<Figure> {
  for (const part of [handovers, fleet, largeArtifact])
    yield* part(bench, bench.program as unknown as OperatorProcess);
}
