import { startRig, type OperatorProcess, type ProcessOptions, type Rig } from '@quintet/test-kit';
import { afterAll, beforeAll } from 'vitest';
import {
  archiveOf,
  ArtifactServer,
  gitRepository,
  installStandInCrds,
  markSource,
  playHelmController,
} from './kit/index.ts';
import { Scene } from './scene.ts';

/** A control plane, the operator and the stand-in for Flux, for all tests of a file. */
export function useStandInRig(options: ProcessOptions & { helmArgs?: string[]; without?: string[] } = {}) {
  const world = {
    rig: undefined as Rig,
    operator: undefined as OperatorProcess,
    server: new ArtifactServer(),

    async offer(namespace: string, artifact, { kind = gitRepository, ready = {} } = {}) {
      const { client } = world.rig.admin;
      const metadata = { namespace, name: 'addons' };
      const source = await client.apply(kind, {
        apiVersion: kind.apiVersion,
        kind: kind.kind,
        metadata,
        spec: {},
      });
      await markSource(client, source, artifact, { kind, ready });
      return artifact.revision;
    },

    async scene() {
      return new Scene(world.rig, await world.rig.admin.namespace(), async (namespace, files) =>
        world.offer(namespace, world.server.offer(await archiveOf(files))),
      );
    },

    /** Kills the operator, runs `meanwhile`, and starts it again. */
    async restart(meanwhile?: () => Promise<unknown>) {
      await world.operator.stop('SIGKILL');
      await meanwhile?.();
      await start();
    },
  };
  const start = async () => {
    world.operator = await world.rig.start({
      ...options,
      env: { DATA_PATH: world.rig.plane.dir, ...options.env },
    });
  };
  beforeAll(async () => {
    world.rig = await startRig('layer-applier', { helmArgs: options.helmArgs });
    await Promise.all([installStandInCrds(world.rig.admin, options.without), world.server.start()]);
    playHelmController(world.rig.admin.cluster);
    await start();
  });
  afterAll(async () => {
    world.server.stop();
    await world.rig?.stop();
  });
  return world;
}
