import { setTimeout as sleep } from 'node:timers/promises';
import { startRig, until } from '@quintet/test-kit';
import { expect, onTestFinished, test } from 'vitest';
import { addonsLayer } from './kit/index.ts';
import { RealFlux } from './real-flux.ts';

const LAYERS = 50;
const RELEASES = Number(process.env['RELEASES'] ?? 20);
const REST_MS = 300_000;

test(
  `50 layers of ${RELEASES} real releases cost nothing for five minutes`,
  { timeout: 1_800_000 },
  async () => {
    const rig = await startRig('layer-applier');
    const flux = new RealFlux(rig);
    onTestFinished(async () => {
      await flux.stop();
      await rig.stop();
    });
    await flux.start();
    const operator = await rig.start();
    const s = await flux.scene();
    // One shared HelmChart, and no waiting for ConfigMaps, keep Flux's own share of the work small.
    const chart = {
      apiVersion: 'source.toolkit.fluxcd.io/v1',
      kind: 'HelmChart',
      metadata: s.at('podinfo'),
      spec: { ...s.manifest('').spec.chart.spec, interval: '1h' },
    };
    await rig.admin.kubectl(['create', '-f', '-'], JSON.stringify(chart));
    const spec = {
      interval: '1h',
      chart: undefined,
      chartRef: { kind: 'HelmChart', name: 'podinfo' },
      install: { disableWait: true },
    };
    const layers = Array.from({ length: LAYERS }, (_, layer) => `l${layer}`);
    const files = layers.map((layer) => [
      `${layer}/all.yaml`,
      Array.from({ length: RELEASES }, (_, index) => s.manifest(`${layer}-${index}`, spec)),
    ]);
    await s.commit({ ...Object.fromEntries(files), 'l0/kustomization.yaml': 'resources: [all.yaml]' });
    for (const layer of layers) await s.create(layer, { timeout: '30m', prereqs: { k8sVersion: 'v1.30' } });
    const isDeployed = async () =>
      (await s.client.list(addonsLayer)).every(({ status }) => status?.state === 'Deployed');
    await until('every layer to be Deployed', () => sleep(2000).then(isDeployed), 1_400_000);
    await operator.idle(5000);

    const costs = async () => ({
      requests: (await rig.requests()).filter(({ verb }) => verb !== 'watch').length,
      downloads: await operator.metric('layer_artifact_downloads_total'),
      builds: await operator.metric('layer_kustomize_builds_total'),
    });
    const [before, { rssMiB }] = [await costs(), await operator.memory()];
    expect(before).toMatchObject({ downloads: 1, builds: 1 });
    await sleep(REST_MS);
    expect(await costs()).toEqual(before);
    expect((await operator.memory()).rssMiB).toBeLessThan(rssMiB + 5);
  },
);
