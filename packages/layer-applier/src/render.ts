import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { Failure, printManifests, type Declared } from '@quintet/shared-k8s';
import ignore from 'ignore';
import type { Spec } from './api/spec.ts';
import { accepts } from './api/versions.ts';
import { chainOf, stagesOf } from './dependencies.ts';
import { orNothing, readDirectory } from './directory/read.ts';
import { addonsLayer } from './api/addons-layer.ts';
import { asChildOf } from './resources/children.ts';
import { titleOf } from './resources/identity.ts';
import { listingOf, type Listing } from './resources/listing.ts';

export interface RenderOptions {
  /** Folders by source name, and under the empty name for any other source. */
  checkout: Map<string, string>;
  runtimeNamespace?: string | undefined;
}

/** The manifest-like files that source-controller leaves out of an artifact by default. */
const NOT_IN_ARTIFACTS = [
  '.git',
  '.github/',
  '.circleci/',
  '.travis.yml',
  '.gitlab-ci.yml',
  'appveyor.yml',
  '.drone.yml',
  'cloudbuild.yaml',
  'codeship-services.yml',
  'codeship-steps.yml',
  '.goreleaser.yml',
  '.sops.yaml',
  '.flux.yaml',
];

async function readLayer(
  { spec }: Declared<Spec>,
  { checkout, runtimeNamespace }: RenderOptions,
): Promise<Listing> {
  const folder = checkout.get(spec.source.name) ?? checkout.get('');
  if (folder === undefined)
    throw new Failure('SourceNotFound', `no --checkout ${spec.source.name}=FOLDER was given`);
  const root = path.resolve(folder);
  const ignored = ignore()
    .add(NOT_IN_ARTIFACTS)
    .add(await readFile(path.join(root, '.sourceignore'), 'utf8').catch(() => ''));
  const documents = await orNothing(
    readDirectory(root, spec.source.path, (file) => !ignored.ignores(file)),
    spec.allowEmpty,
  );
  return listingOf(documents, spec, runtimeNamespace ?? 'default');
}

function dependencyFaults(
  { metadata: { name }, spec }: Declared<Spec>,
  layers: Map<string, Declared<Spec>>,
): string[] {
  return (spec.prereqs?.dependsOn ?? []).flatMap((dependency) => {
    const version = layers.get(dependency.name)?.spec.version;
    if (version === undefined)
      return [`${name}: DependencyNotFound: ${dependency.name} is in none of the files`];
    return accepts(dependency, version)
      ? []
      : [
          `${name}: DependencyNotReady: it needs ${dependency.name} at ${dependency.version}, which is at ${version}`,
        ];
  });
}

/** Free text as one comment line. */
const comment = (text: string): string => `# ${text.replaceAll(/\p{Cc}|\p{Zl}|\p{Zp}/gu, ' ')}\n`;

/** Reads layers from checkouts, with no cluster: their order and manifests as one YAML stream, and every fault. */
export async function renderLayers(
  declared: Declared<Spec>[],
  options: RenderOptions,
): Promise<{ output: string; faults: string[] }> {
  const layers = new Map(declared.map((layer) => [layer.metadata.name, layer]));
  const edges = (name: string): string[] =>
    (layers.get(name)?.spec.prereqs?.dependsOn ?? []).map((each) => each.name);
  const stages = stagesOf([...layers.keys()], edges);
  const output = stages.map((stage, index) => comment(`Stage ${index + 1}: ${stage.join(', ')}`));
  const faults = declared
    .filter((layer) => layers.get(layer.metadata.name) !== layer)
    .map(({ metadata }) => `${metadata.name}: is defined twice`);
  const owners = new Map<string, string>();

  for (const layer of [...new Set([...stages.flat(), ...layers.keys()])].flatMap(
    (name) => layers.get(name) ?? [],
  )) {
    const { name } = layer.metadata;
    const cycle = chainOf(name, name, edges);
    if (cycle) faults.push(`${name}: DependencyCycle: ${cycle.join(' -> ')}`);
    faults.push(...dependencyFaults(layer, layers));
    const listing = await readLayer(layer, options).catch((error: unknown) => {
      if (!(error instanceof Failure)) throw error;
      faults.push(`${name}: ${error.reason}: ${error.message}`);
    });
    if (!listing) continue;
    for (const [id, object] of listing.wanted) {
      if (owners.has(id))
        faults.push(`${name}: OwnershipConflict: ${titleOf(object)} is also in layer ${owners.get(id)}`);
      else owners.set(id, name);
    }
    const owner = { ...addonsLayer, metadata: { name } };
    output.push(
      comment(`Layer ${name}`),
      ...[...listing.skipped.values()].map((object) => comment(`  skipped: ${titleOf(object)}`)),
      ...listing.converted.map((file) => comment(`  converted from a beta version: ${file}`)),
      printManifests([...listing.wanted.values()].map((object) => asChildOf(owner, object))),
    );
  }
  return { output: output.join(''), faults };
}
