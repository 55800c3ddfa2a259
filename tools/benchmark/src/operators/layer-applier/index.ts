import {
  addonsLayer,
  helmRelease,
  installStandInCrds,
  playHelmController,
  type Files,
  type Layer,
} from '@quintet/layer-applier/testing';
import { conditionOf } from '@quintet/shared-k8s';
import { OPERATOR_NAMESPACE } from '@quintet/test-kit';
import { writeFiles } from '../../../../../packages/layer-applier/test/folder.ts';
import { Lookout } from '../../lookout.ts';
import { NAMESPACE, type Play, type Scenario, type Stage } from '../../scenario.ts';
import { extras } from './extras.ts';
import { layerOf, publish, release, VALUES } from './layers.ts';

// Flux is played by the stand-in, so that the figures are the operator's own. Each layer has one release.

/** The folder with the other edition of a layer's release, and the value that tells it apart. */
const NEXT = 'next-edition';
const SOURCE = 'addons';

async function prepare(stage: Stage): Promise<Play> {
  const { world } = stage;
  await installStandInCrds(stage.rig.admin);
  playHelmController(world.cluster);
  const releases = stage.side === 'floor' ? new Lookout(world.cluster, { kind: helmRelease }) : undefined;
  const files: Files = {};
  const isNext = (child: object): boolean => JSON.stringify(child).includes(`"edition":"${NEXT}"`);
  return {
    async resources(names) {
      for (const name of names) {
        files[`${name}/release.yaml`] = [release(name)];
        files[`${NEXT}/${name}/release.yaml`] = [release(name, { ...VALUES, edition: NEXT })];
      }
      const revision = await publish(stage, SOURCE, files);
      // The earlier layers take the new revision first, so that the batch pays for none of that.
      const earlier = stage.side === 'floor' ? [] : await world.client.list(addonsLayer);
      const isCurrent = ({ status }: Layer): boolean => status?.revision === revision;
      for (const { metadata } of earlier) await world.waitFor(addonsLayer, metadata, isCurrent, 900_000);
      return names.map((name) => layerOf(SOURCE, name));
    },
    edit({ metadata }, child) {
      const path = isNext(child) ? `./${metadata.name}` : `./${NEXT}/${metadata.name}`;
      return {
        send: () => world.client.patch(addonsLayer, metadata, { spec: { source: { path } } }),
        shows: (now) => isNext(now) !== isNext(child),
      };
    },
    awaitTurn: ({ metadata: { name } }, { kind }) =>
      kind === addonsLayer.kind
        ? releases?.when({ namespace: NAMESPACE, name }, (each) => conditionOf(each, 'Ready'))
        : undefined,
  };
}

export default {
  kind: addonsLayer,
  isConverged: ({ status }) => status?.['state'] === 'Deployed',
  child: { kind: helmRelease, nameOf: (name) => name },
  prepare,
  async renderInput(names, folder) {
    await writeFiles(
      folder,
      Object.fromEntries(names.map((name) => [`${name}/release.yaml`, [release(name)]])),
    );
    return names.map((name) => layerOf(SOURCE, name));
  },
  renderFlags: ['--checkout=.'],
  original: {
    command: async (program, { rig }) => [
      `RUNTIME_NAMESPACE=${OPERATOR_NAMESPACE}`,
      `DATA_PATH=${rig.plane.dir}/kraan`,
      program,
      // As many workers as ours.
      '--concurrent=10',
    ],
  },
  budget: { size: 100, extras },
} satisfies Scenario;
