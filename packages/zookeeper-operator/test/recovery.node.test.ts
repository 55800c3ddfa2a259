import { kinds } from '@quintet/shared-k8s';
import { beforeEach, describe, expect, test } from 'vitest';
import { nodeRig, QUICK } from './node-rig.ts';

const { cluster, admin, ensemble, setOperatorReplicas } = await nodeRig();

// Each test goes on from the state that the last one left.
describe('a persistent ensemble', async () => {
  const zk = await ensemble();
  beforeEach(zk.explainFailure);

  /** Does what the operator had done just before it died. */
  async function removeAsOperator(id) {
    const { data } = await zk.child(kinds.Secret, '-operator-auth');
    const [{ status }] = await zk.pods();
    await zk.inSession(async (session) => {
      await session.authenticate('super', atob(data.password));
      await session.write('/zookeeper-operator/zk', `CLUSTER_SIZE=${id - 1}`);
      // Removing the leader can close the connection, so the outcome is read back instead.
      await session.reconfig({ leave: id }, (await session.memberList()).version).catch(() => {});
    }, status.podIP);
    await expect
      .poll(() => zk.inSession((session) => session.read('/zookeeper/config'), status.podIP))
      .not.toContain(`server.${id}=`);
  }

  async function deleteAndAwaitPods() {
    await zk.remove();
    await expect
      .poll(() => zk.kubectl('get', 'all,pdb,secret,configmap', '-l', 'app=zk', '-o', 'name'))
      .toBe('');
  }

  test('that never started is founded over its own blank claims when it is created again', async () => {
    await zk.create({ ...QUICK, image: { repository: 'zookeeper', tag: 'absent' } });
    await expect
      .poll(async () => (await zk.conditionNow('Available'))?.message)
      .toMatch(/zk-2 cannot run \((ErrImagePull|ImagePullBackOff)\)/);
    await deleteAndAwaitPods();
    await zk.create(QUICK);
    await zk.expectWhole(3);
  });

  test('takes a member back when the operator died halfway through its removal, and replicas went back', async () => {
    await setOperatorReplicas(0);
    await removeAsOperator(3);
    const { generation } = (await zk.patch({ maxUnavailableReplicas: 0 })).metadata;
    await setOperatorReplicas(1);
    await zk.until(({ status }) => status.observedGeneration === generation);
    await zk.expectWhole(3);
  });

  test('finishes a removal that the operator died halfway through', async () => {
    await setOperatorReplicas(0);
    await zk.patch({ replicas: 2 });
    await removeAsOperator(3);
    await setOperatorReplicas(1);
    await zk.expectWhole(2);
  });

  test('admits a member that synced while the operator was dead', async () => {
    await setOperatorReplicas(0);
    await zk.patch({ replicas: 3 });
    await zk.kubectl('scale', 'statefulset/zk', '--replicas=3');
    await expect
      .poll(() => zk.kubectl('exec', 'zk-2', '--', 'bash', '/conf/ready.sh').catch(({ stdout }) => stdout))
      .toBe('not a member');
    await setOperatorReplicas(1);
    await zk.expectWhole(3);
  });

  test('comes back with its data when it is created again over its retained claims', async () => {
    await deleteAndAwaitPods();
    await zk.create(QUICK);
    await zk.expectWhole(3);
  });

  test('stays down and says why with two of three disks lost, even when it is created again', async () => {
    await deleteAndAwaitPods();
    for (const claim of ['data-zk-0', 'data-zk-1']) await cluster.wipeVolume(zk.namespace, claim);
    await zk.create(QUICK);
    await expect
      .poll(async () => (await zk.conditionNow('Available'))?.message)
      .toMatch(/zk-0 .*empty disk.*zk-1 .*empty disk.*zk-2 waits for a quorum/);
    for (const pod of ['zk-0', 'zk-1']) {
      await expect
        .poll(() => zk.kubectl('logs', pod))
        .toBe('The disk is empty. Waiting for a quorum to copy from.');
    }
    await zk.condition('Available', { status: 'False', reason: 'NoQuorum' });
  });

  const recoverFrom = (pod) => zk.kubectl('annotate', 'zk/zk', `quintet.dev/recover-from=${pod}`);

  test("refuses to recover from an empty disk, and on request brings back the survivor's data", async () => {
    await recoverFrom('zk-0');
    const refusal = await zk.condition('Recovering', { status: 'False', reason: 'RecoveryRefused' });
    expect(refusal.message).toContain('its disk may be empty');
    await recoverFrom('zk-2');
    expect(zk.acknowledged.length).toBeGreaterThan(3);
    await zk.expectWhole(3);
    await zk.condition('Recovering', { status: 'False', reason: 'Recovered', message: 'from zk-2' });
    expect((await zk.get()).metadata.annotations?.['quintet.dev/recover-from']).toBeUndefined();
  });

  test('refuses to recover while it has a quorum', async () => {
    const before = await zk.uids();
    await recoverFrom('zk-1');
    expect(
      (await zk.condition('Recovering', { status: 'False', reason: 'RecoveryRefused' })).message,
    ).toContain('is part of a quorum');
    await zk.reconciled();
    expect(await zk.uids()).toEqual(before);
  });

  test('sets aside the disks of members that return after a recovery, which could outvote it', async () => {
    await admin.kubectl(['cordon', '-l', 'kubernetes.io/os']);
    await zk.kubectl('delete', 'pod', 'zk-1', 'zk-2');
    await expect
      .poll(async () => (await zk.conditionNow('Available')).message)
      .toContain('zk-0 waits for a quorum');
    await recoverFrom('zk-0');
    await zk.condition('Recovering', { reason: 'Requested' });
    await expect
      .poll(async () => (await zk.pods()).map(({ status }) => status.phase))
      .toEqual(['Pending', 'Pending', 'Pending']);
    await admin.kubectl(['uncordon', '-l', 'kubernetes.io/os']);
    await zk.expectWhole(3);
    expect(await zk.kubectl('exec', 'zk-1', '--', 'bash', '-c', 'ls /data/before-recovery-*')).toContain(
      'snapshot.',
    );
  });

  test("refuses to start on another member's disk", async () => {
    await zk.kubectl('exec', 'zk-0', '--', 'bash', '-c', 'echo 2 >/data/myid');
    await zk.kubectl('delete', 'pod', 'zk-0');
    await expect
      .poll(() => zk.kubectl('logs', 'zk-0'))
      .toContain('This disk belongs to server 2, but zk-0 is server 1');
    await zk.remove();
  });
});

test('an ephemeral ensemble survives the loss of one pod, and is founded again after losing all', async () => {
  const zk = await ensemble();
  zk.explainFailure();
  const replace = async (...pods) => {
    await zk.kubectl('delete', 'pod', ...pods);
    await zk.condition('Ready', { status: 'False' });
  };
  await zk.create({
    ...QUICK,
    storageType: 'ephemeral',
    config: { additionalConfig: { dataLogDir: '/data/log' } },
  });
  await zk.expectWhole(3);
  await replace('zk-0');
  await zk.expectWhole(3);

  await replace('--all');
  const [lost] = zk.acknowledged.splice(0);
  await zk.expectWhole(3);
  await expect(zk.inSession((session) => session.read(lost))).rejects.toMatchObject({ code: -101 });
  expect(await admin.events(zk.id)).toContainEqual(expect.stringContaining('Warning Refounded'));
});
