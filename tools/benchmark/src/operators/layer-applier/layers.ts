import {
  archiveOf,
  ArtifactServer,
  gitRepository,
  layerManifest,
  markSource,
  releaseManifest,
  type Files,
  type Layer,
} from '@quintet/layer-applier/testing';
import { manifest, NAMESPACE, type Stage } from '../../scenario.ts';

export const VALUES = Object.fromEntries(
  Array.from({ length: 15 }, (_, index) => [`setting${index}`, `value of setting ${index}`]),
);

export const release = (name: string, values: object = VALUES): object =>
  releaseManifest(NAMESPACE, name, { values });

/** A layer that reads the folder of its own name. */
export const layerOf = (source: string, name: string, spec: object = {}): Layer =>
  layerManifest(name, {
    source: { namespace: NAMESPACE, name: source, path: `./${name}` },
    timeout: '10m',
    ...spec,
  });

/** Plays source-controller: a GitRepository that offers these files. Returns their revision. */
export async function publish(stage: Stage, name: string, files: Files): Promise<string | undefined> {
  const { client } = stage.world;
  const server = await new ArtifactServer().start();
  stage.defer(() => server.stop());
  const artifact = server.offer(await archiveOf(files));
  const source = await client.apply(gitRepository, manifest(gitRepository, name, { spec: {} }));
  // Kraan looks for the revision in the message.
  await markSource(client, source, artifact, { ready: { message: `stored ${artifact.revision}` } });
  return artifact.revision;
}
