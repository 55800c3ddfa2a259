// Runs each migration guide's commands as written. The CRDs and resources are the originals' own. Their charts and
// Deployments are stand-ins with the real names and switches, and no operator runs.
import { globSync, readFileSync } from 'node:fs';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { startControlPlane } from '@quintet/control-plane';
import { kinds, parseManifests, printManifests } from '@quintet/shared-k8s';
import { Admin, chartOf, referenceData, ROOT } from '@quintet/test-kit';
import { execa } from 'execa';
import { afterAll, expect, test } from 'vitest';
import { OPERATORS } from '../src/operators.ts';

const ORIGINALS = {
  'zookeeper-operator': {
    data: 'zookeeper',
    sample: 'readme-minimal.yaml',
    namespace: 'default',
    deployment: 'zookeeper-operator',
    chart: { release: 'zookeeper-operator', name: 'PRAVEGA_CHART', crdSwitch: 'crd.create' },
  },
  'layer-applier': {
    data: 'layers',
    sample: 'layers-chain.yaml',
    namespace: 'gotk-system',
    deployment: 'kraan-controller',
    chart: {
      release: 'kraan',
      name: 'KRAAN_CHART',
      crdSwitch: 'kraan.crd.enabled',
      deploymentSwitch: 'kraan.kraanController.enabled',
    },
  },
  'istio-operator': {
    data: 'istio',
    sample: 'istio_v1beta1_istio_minimal.yaml',
    namespace: 'istio-system',
    deployment: 'istio-operator-operator',
    labels: { 'app.kubernetes.io/name': 'istio-operator', 'app.kubernetes.io/component': 'operator' },
    chart: { release: 'istio-operator', name: 'BANZAI_CHART' },
  },
  'cluster-registration': {
    data: 'registration',
    sample: 'registeredcluster-named.yaml',
    namespace: 'cluster-reg-config',
    deployment: 'cluster-registration-installer-controller-manager',
  },
  'orderer-operator': {
    data: 'orderer',
    sample: '01-sample-network-3-nodes.yaml',
    namespace: 'default',
    deployment: 'fabric-operator',
  },
};

const plane = await startControlPlane();
const admin = new Admin(plane.kubeconfig);
afterAll(() => admin.close().then(() => plane.stop()));
await symlink(`${ROOT}/deploy`, `${plane.dir}/deploy`);
const shell = execa({
  cwd: plane.dir,
  env: { KUBECONFIG: plane.kubeconfig, KUBECACHEDIR: `${plane.dir}/cache` },
});
const manifestsIn = (file: string) => parseManifests(readFileSync(file));

/** The helm and kubectl lines of the guide's steps, but for those that wait for an operator. */
async function stepsOf(operator: string) {
  const guide = await readFile(`${ROOT}/docs/${operator}-migration.md`, 'utf8');
  const steps = guide.split(/^## /m).find((section) => section.startsWith('Steps'));
  return [...steps.matchAll(/```sh\n(.*?)```/gs)]
    .flatMap(([, block]) => block.replaceAll('\\\n', '').split('\n'))
    .map((line) => line.trim())
    .filter((line) => /^(helm|kubectl) (?!wait)/.test(line));
}

async function installOriginal({ namespace, deployment: name, labels, chart }, crds) {
  const pod = {
    metadata: { labels: { name } },
    spec: { containers: [{ name: 'manager', image: 'stand-in' }] },
  };
  const spec = { replicas: 1, selector: { matchLabels: { name } }, template: pod };
  const deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace, labels },
    spec,
  };
  await admin.namespace(namespace);
  if (!chart) return admin.kubectl(['create', '-f', '-'], printManifests([...crds, deployment]));

  const { crdSwitch, deploymentSwitch } = chart;
  const behind = (value, file) =>
    `{{ if ${value ? `.Values.${value}` : true} }}{{ .Files.Get "${file}" }}{{ end }}`;
  const files = {
    'Chart.yaml': '{ apiVersion: v2, name: original, version: 1.0.0 }',
    'deployment.yaml': printManifests([deployment]),
    'templates/deployment.yaml': behind(deploymentSwitch, 'deployment.yaml'),
    // A chart with no switch has them in crds/, where Helm installs them once and then forgets them.
    [crdSwitch ? 'crds.yaml' : 'crds/all.yaml']: printManifests(crds),
    'templates/crds.yaml': behind(crdSwitch, 'crds.yaml'),
  };
  for (const [file, text] of Object.entries(files)) {
    await mkdir(path.dirname(`${plane.dir}/${chart.name}/${file}`), { recursive: true });
    await writeFile(`${plane.dir}/${chart.name}/${file}`, text);
  }
  const switches = [crdSwitch, deploymentSwitch].filter(Boolean).map((value) => `--set=${value}=true`);
  // Client-side, as Helm 3 installed it.
  return shell`helm install ${chart.release} ./${chart.name} -n ${namespace} --server-side=false ${switches}`;
}

test.each(OPERATORS)(
  "the guide of %s takes over the original's CRDs, and loses no resource",
  async (operator) => {
    const original = ORIGINALS[operator];
    const ours = manifestsIn(`${chartOf(operator)}/files/crds.yaml`);
    const names = ours.map(({ metadata }) => metadata.name);
    const theirs = globSync(referenceData(original.data, 'upstream/crds/*.yaml'))
      .filter((file) => names.some((name) => file.endsWith(`_${name.split('.')[0]}.yaml`)))
      .flatMap(manifestsIn);
    expect(theirs).toHaveLength(ours.length);
    await installOriginal(original, theirs);
    await admin.crdsEstablished();
    const samples = manifestsIn(referenceData(original.data, 'upstream/samples', original.sample));
    for (const { metadata } of samples) delete metadata.namespace;
    await admin.kubectl(['create', '-f', '-'], printManifests(samples));
    const stored = async () =>
      JSON.parse(await admin.kubectl(['get', names.join(), '-o', 'json'])).items.map(
        ({ metadata, spec }) => ({
          uid: metadata.uid,
          deleted: metadata.deletionTimestamp,
          spec,
        }),
      );
    const before = await stored();
    expect(before).toHaveLength(samples.length);

    for (const step of await stepsOf(operator)) await shell('bash', ['-o', 'pipefail', '-c', step]);

    const old = await admin.client.get(kinds.Deployment, {
      namespace: original.namespace,
      name: original.deployment,
    });
    expect(old?.spec.replicas ?? 0).toBe(0);
    const crds = await Promise.all(
      names.map((name) => admin.client.get(kinds.CustomResourceDefinition, { name })),
    );
    expect(crds.map(({ spec }) => spec.versions)).toEqual(ours.map(({ spec }) => spec.versions));
    const [release, namespace] = ['name', 'namespace'].map(
      (key) => crds[0].metadata.annotations[`meta.helm.sh/release-${key}`],
    );
    await shell`helm upgrade ${release} deploy/${operator} -n ${namespace} --reuse-values`;
    await shell`helm uninstall ${release} -n ${namespace}`;
    expect(await stored()).toMatchObject(before);
  },
);
