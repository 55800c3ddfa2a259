import { addonsLayer, installStandInCrds } from '@quintet/layer-applier/testing';
import { isWrite, userOf } from '@quintet/test-kit';
import type { Part } from '../../part.ts';
import { NAMESPACE } from './flux.ts';
import { realFlux } from './real-flux.ts';
import { standIn } from './stand-in.ts';

const flux = process.env['NEIGHBOUR_BIN'] ? realFlux : standIn;

export default {
  ...flux,
  kinds: [addonsLayer],
  async prepare(stage) {
    await stage.admin.namespace(NAMESPACE);
    await installStandInCrds(stage.admin);
    await flux.start(stage);
  },
  async prove(stage) {
    const written = (await stage.cluster.audit())
      .filter(
        (entry) => entry.user === userOf('layer-applier') && isWrite(entry) && entry.namespace === NAMESPACE,
      )
      .filter(({ uri }) => !uri.includes('dryRun'))
      .map(({ name }) => name);
    const order = [...new Set(written)].join(', ');
    if (order !== 'charts, ingress, dashboard')
      throw new Error(`the layers' objects were written in the order ${order}`);
    return [
      `wrote ${order} in that order: the layer base, then apps through kustomize`,
      ...(await flux.prove(stage)),
    ];
  },
} satisfies Part;
