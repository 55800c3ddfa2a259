import { busyboxImage } from '@quintet/images';
import {
  archiveOf,
  digestOf,
  gitRepository,
  markSource,
  playHelmController,
} from '@quintet/layer-applier/testing';
import { serve } from '../../server.ts';
import { exampleFiles, NAMESPACE, type Flux } from './flux.ts';

export const standIn: Flux = {
  neighbours:
    'a stand-in for Flux that serves the artifact and marks releases ready (set NEIGHBOUR_BIN for real Flux)',
  images: async () => [await busyboxImage()],
  async start({ admin }) {
    const files = { 'addons.tar.gz': await archiveOf(await exampleFiles()) };
    await serve(admin, {
      namespace: NAMESPACE,
      name: 'source-controller',
      image: 'busybox',
      command: ['httpd', '-f', '-p', '9090', '-h', '/files'],
      files,
      port: 9090,
    });
    playHelmController(admin.cluster);
  },
  async drive({ admin }) {
    const digest = digestOf(await archiveOf(await exampleFiles()));
    const source = await admin.waitFor(gitRepository, { namespace: NAMESPACE, name: 'addons' });
    const url = `http://source-controller.${NAMESPACE}.svc.cluster.local./addons.tar.gz`;
    await markSource(admin.client, source, { url, digest, revision: digest });
  },
  prove: () => Promise.resolve([]),
};
