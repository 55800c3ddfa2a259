import { parseManifests } from '@quintet/shared-k8s';
import { bundleOf } from '@quintet/test-kit';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { manifestOf } from './operators.ts';
import { referenceOf, type Crd } from './reference.ts';
import { valuesSchemaOf } from './values-schema.ts';

/** An operator's Chart.yaml. The chart's version, and so its image's tag, is the package's. */
export function chartFileOf(operator: string): Record<string, string> {
  const { version, description } = manifestOf(operator);
  const chart = {
    apiVersion: 'v2',
    name: operator,
    description,
    type: 'application',
    version,
    appVersion: version,
    dependencies: [{ name: 'quintet', version: '0.1.0' }],
  };
  return { [`deploy/${operator}/Chart.yaml`]: stringify(chart, { lineWidth: 0 }) };
}

/** The files that follow from an operator's package.json and bundle, by path from the repository's root. */
export async function generatedFilesOf(operator: string): Promise<Record<string, string>> {
  // Some flags take their defaults from the environment.
  const run = execa({ extendEnv: false, env: {} });
  const [crds, help] = await Promise.all([
    run`${process.execPath} ${bundleOf(operator)} crds`,
    run`${process.execPath} ${bundleOf(operator)} --help`,
  ]);
  const parsed = parseManifests(Buffer.from(crds.stdout)) as Crd[];
  return {
    ...chartFileOf(operator),
    [`deploy/${operator}/files/crds.yaml`]: `${crds.stdout}\n`,
    [`deploy/${operator}/values.schema.json`]: `${JSON.stringify(valuesSchemaOf(operator), undefined, 2)}\n`,
    [`docs/reference/${operator}.md`]: referenceOf(operator, parsed, help.stdout),
  };
}
