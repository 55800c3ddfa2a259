import { startRig } from '@quintet/test-kit';
import { afterAll } from 'vitest';
import { ensembleIn } from './ensembles.ts';

type Ensemble = ReturnType<typeof ensembleIn>;

/** The API level. No pod runs there, so an ensemble never gets past founding. */
export async function podlessRig() {
  const rig = await startRig('zookeeper-operator');
  afterAll(() => rig.stop());
  const fresh = async (name?: string) => ensembleIn(rig.admin, await rig.admin.namespace(), name);
  const settled = (zk: Ensemble) => zk.condition('Ready', { status: 'False', reason: 'Founding' });
  const running = async (spec?: object, given?: Ensemble) => {
    const zk = given ?? (await fresh());
    await zk.create(spec);
    await settled(zk);
    return zk;
  };
  return { rig, admin: rig.admin, client: rig.admin.client, fresh, settled, running };
}
