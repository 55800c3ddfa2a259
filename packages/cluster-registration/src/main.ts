import { duration, positiveDuration, runOperator, toggle, type Cache } from '@quintet/shared-k8s';
import * as z from 'zod';
import manifest from '../package.json' with { type: 'json' };
import type { RegisteredCluster } from './api/registered-cluster.ts';
import { Hubs } from './ocm/hubs.ts';
import { clusterController } from './reconciler/cluster-controller.ts';
import { namespaces, type Context } from './reconciler/context.ts';
import { hubController } from './reconciler/hub-controller.ts';
import { Profiles } from './reconciler/profile.ts';
import { registrarController } from './reconciler/registrar-controller.ts';

await runOperator({
  name: 'cluster-registration',
  version: manifest.version,
  description: manifest.description,
  flags: {
    workspaceSelector: z
      .string()
      .min(1)
      .prefault('toolchain.dev.openshift.com/provider=codeready-toolchain')
      .describe('the labels of Namespaces that get a ManagedClusterSet even before they have a cluster'),
    requireAccess: toggle.prefault('false').describe('refuse new clusters that have no spec.access'),
    unavailableGrace: duration
      .prefault('5m')
      .describe('how long a deletion waits for a spoke that is unavailable'),
    hubTimeout: positiveDuration.prefault('15s').describe('how long a hub may stay silent during a request'),
    trustHubKubeconfigs: toggle
      .prefault('false')
      .describe("let hubs' kubeconfigs run programs (exec, auth-provider) and read files"),
  },
  controllers: (flags) => {
    const context: Context = {
      hubs: new Hubs({
        namespace: process.env['POD_NAMESPACE'] ?? '',
        timeoutMs: flags.hubTimeout,
        trusted: flags.trustHubKubeconfigs,
      }),
      profiles: new Profiles(),
      workspaces: { ...namespaces, labelSelector: flags.workspaceSelector },
      reservations: new Map(),
      flags,
    };
    let clusters: Cache<RegisteredCluster>;
    return [
      clusterController(context, (cache) => (clusters = cache)),
      hubController(context, () => clusters),
      registrarController,
    ];
  },
});
