import { defineResource } from '@quintet/shared-k8s';
import * as z from 'zod';
import { API_VERSION } from './names.ts';

export const clusterRegistrar = defineResource({
  apiVersion: API_VERSION,
  kind: 'ClusterRegistrar',
  plural: 'clusterregistrars',
  namespaced: false,
  description: 'Accepted so that old manifests still apply. It installs nothing and is not needed.',
  spec: z.strictObject({}).prefault({}).describe('Empty.'),
});
