// A controller of a kind that lists its own children, on a control plane of the importing file's own.
import { startControlPlane } from '@quintet/control-plane';
import { Admin, isWrite } from '@quintet/test-kit';
import { afterAll, onTestFinished } from 'vitest';
import * as z from 'zod';
import { crdOf } from '../src/api/crd.ts';
import { Controller } from '../src/controller/controller.ts';
import { Cluster, defineResource, fromFiles, kinds } from '../src/index.ts';
import { createLogger } from '../src/process/log.ts';
import { EventRecorder } from '../src/status/events.ts';

export const bundle = defineResource({
  apiVersion: 'test.quintet.dev/v1',
  kind: 'Bundle',
  plural: 'bundles',
  description: 'Lists its own children.',
  spec: z
    .strictObject({
      children: z.array(z.looseObject({})).default([]),
      even: z
        .int()
        .refine((value) => value % 2 === 0, 'must be even')
        .optional(),
      port: z.union([z.int(), z.string()]).optional(),
      anything: z.unknown().optional(),
    })
    .prefault({}),
  status: z.object({ note: z.string().optional() }),
});

export const plane = await startControlPlane();
export const admin = new Admin(plane.kubeconfig);
export const { client } = admin;
await admin.kubectl(['apply', '-f', '-'], JSON.stringify(crdOf(bundle)));
await admin.crdsEstablished();
afterAll(async () => {
  await admin.close();
  await plane.stop();
});

export async function setUp(definition = {}, kubeconfig = plane.kubeconfig) {
  const namespace = await admin.namespace();
  const name = { namespace, name: 'b' };
  const start = async () => {
    const log = createLogger('silent');
    const cluster = new Cluster(fromFiles(kubeconfig), {
      name: 'quintet-test',
      namespaces: [namespace],
    });
    const controller = new Controller(
      {
        resource: bundle,
        owns: [kinds.ConfigMap, kinds.Deployment],
        render: (spec) => spec.children,
        ...definition,
      },
      {
        cluster,
        log,
        events: new EventRecorder('test', log),
        guard() {},
        shard: 'test',
        flags: { maxConcurrentReconciles: 2, minRetryDelay: 10, maxRetryDelay: 100 },
      },
    );
    await cluster.synced();
    controller.start();
    const stop = () => controller.stop().then(() => cluster.close());
    onTestFinished(stop);
    return stop;
  };
  const set = (spec, metadata = {}) =>
    client.apply(bundle, {
      apiVersion: bundle.apiVersion,
      kind: 'Bundle',
      metadata: { ...name, ...metadata },
      spec,
    });
  const annotate = (annotations) => client.patch(bundle, name, { metadata: { annotations } });
  const ready = (wanted = {}) => admin.condition(bundle, name, { type: 'Ready', status: 'True', ...wanted });
  /** Forces a whole pass, and returns the writes to children that it and any before it made. */
  const childWrites = async () => {
    const token = String(Math.random());
    await annotate({ 'reconcile.fluxcd.io/requestedAt': token });
    await admin.waitFor(bundle, name, ({ status }) => status?.lastHandledReconcileAt === token);
    const ours = (await plane.audit()).filter(
      (entry) => entry.namespace === namespace && entry.userAgent === 'quintet-test',
    );
    return ours
      .filter((entry) => isWrite(entry) && !['bundles', 'events'].includes(entry.resource))
      .map(({ verb, code }) => `${verb} ${code}`);
  };
  return { namespace, name, start, set, annotate, ready, childWrites, child: { namespace, name: 'c' } };
}

export const configMap = (name, data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });
