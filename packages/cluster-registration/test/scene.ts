import { until, type Admin, type OperatorProcess, type ProcessOptions, type Rig } from '@quintet/test-kit';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { ACCOUNT } from '../src/api/names.ts';
import { addOnVersions, managedClusters } from '../src/ocm/kinds.ts';
import { configureHub, userOf } from './hub.ts';
import { Registration } from './tenant.ts';
import { startWorld, type TestHub } from './world.ts';

export const [addOns] = addOnVersions;
const ARGS = ['--unavailable-grace=1s', '--log-level=debug'];

export let rig: Rig;
export let hub: TestHub;
export let local: Admin;
export let operator: OperatorProcess;
let stop: () => Promise<unknown>;

export async function startOperator({ args = [], env }: ProcessOptions = {}) {
  operator = await rig.start({ args: [...ARGS, ...args], env });
}

/** Gives a test file one operator with one stand-in hub, in the variables above. */
export function shareWorld() {
  beforeAll(async () => {
    ({ rig, hub, stop } = await startWorld());
    local = rig.admin;
    await configureHub(local, 'hub', hub.kubeconfig);
    await startOperator();
  });
  afterAll(() => stop?.());
}

export async function pending(options?) {
  const registration = await Registration.create(local, options);
  await registration.reaches('CommandPublished', 'ImportReady');
  const cluster = await registration.cluster();
  return { registration, cluster, account: { namespace: cluster, name: ACCOUNT } };
}

export async function joined(options?) {
  const started = await pending(options);
  await hub.play.join(started.cluster);
  await started.registration.reaches('Ready');
  return started;
}

export async function joinerOf(registration: Registration) {
  const joiner = await userOf(rig.plane, (await registration.secret('import'))['bootstrap-kubeconfig']);
  onTestFinished(() => joiner.close());
  return joiner.client;
}

export const onHub = (kind, name) => hub.admin.client.get(kind, name);
export const patchCluster = (name, patch) => hub.admin.client.patch(managedClusters, { name }, patch);
export const deleteOn = async (admin: Admin, kind, name) => {
  const object = await admin.waitFor(kind, name);
  await admin.client.delete(kind, object);
  return object.metadata.uid;
};
export const comesBack = (admin: Admin, kind, name, uid) =>
  admin.waitFor(kind, name, (now) => now.metadata.uid !== uid);
export const gone = (registration: Registration) =>
  until('the deletion', async () => !(await registration.get()));
