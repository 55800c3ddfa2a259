import { once } from 'node:events';
import path from 'node:path';
import { operatorImage } from '@quintet/images';
import { startCluster } from '@quintet/local-cluster';
import { messageOf } from '@quintet/shared-k8s';
import { Admin, installChart, loadParts, ROOT, until } from '@quintet/test-kit';
import type { Part, Stage } from './part.ts';
import { prometheusImage, query, startPrometheus } from './prometheus.ts';
import { showUntilReady } from './table.ts';

const endings = new AsyncDisposableStack();

async function install(operator: string, part: Part, stage: Stage): Promise<void> {
  const helmArgs = (await part.prepare?.(stage)) ?? [];
  console.log(`Installing ${operator} from its chart, then applying examples/${operator}`);
  await installChart(stage.admin, operator, [
    '--wait',
    '--timeout=10m',
    '--set-json=replicas=2',
    ...helmArgs,
  ]);
  await stage.admin.kubectl(['apply', '-f', path.join(ROOT, 'examples', operator)]);
}

async function present(): Promise<never> {
  const parts = [
    ...(await loadParts<Part>(path.join(import.meta.dirname, 'operators'), process.argv.slice(2))),
  ];
  const images = await Promise.all(
    parts.map(async ([operator, part]) => [
      await operatorImage(operator),
      ...((await part.images?.()) ?? []),
    ]),
  );
  const cluster = await startCluster({ images: [...images.flat(), await prometheusImage()] });
  const admin = new Admin(cluster.kubeconfig);
  const stage: Stage = { cluster, admin, defer: (end) => endings.defer(() => end().then(() => {})) };
  stage.defer(() => cluster.stop());

  const [prometheus] = await Promise.all([
    startPrometheus(stage),
    ...parts.map(([operator, part]) => install(operator, part, stage)),
  ]);
  console.log();
  const driving = parts.map(async ([, part]) => part.drive?.(stage));
  await Promise.all([
    showUntilReady(
      admin,
      parts.flatMap(([, part]) => part.kinds),
    ),
    ...driving,
  ]);
  for (const [operator, part] of parts) {
    console.log(`\n${operator}, against ${part.neighbours}:`);
    for (const line of await part.prove(stage)) console.log(`  ${line}`);
  }
  await until(
    'Prometheus to scrape every replica',
    async () => (await query(prometheus, 'up == 1')).length === parts.length * 2,
  );
  console.log(`
A real Prometheus scrapes each operator's leader and standby, and evaluates the alerts: ${prometheus}

The cluster is running. To use it from another terminal:

  export KUBECONFIG=${cluster.kubeconfig} PATH=${path.dirname(process.execPath)}:$PATH
  kubectl get pods --all-namespaces

Press Ctrl-C here to stop it. Nothing of it is kept.`);
  return new Promise(() => {});
}

const stopped = Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => once(process, signal)));
const failure = await Promise.race([present().catch(messageOf), stopped.then(() => undefined)]);
if (failure) console.error(failure);
await endings.disposeAsync();
process.exit(failure ? 1 : 0);
