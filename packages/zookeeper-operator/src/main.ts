import { defineController, duration, kinds, runOperator, toggle } from '@quintet/shared-k8s';
import * as z from 'zod';
import manifest from '../package.json' with { type: 'json' };
import { zookeeperCluster } from './api/zookeeper-cluster.ts';
import { finalize, FINALIZER, wantsFinalizer } from './reconciler/finalizer.ts';
import { reconcile } from './reconciler/reconcile.ts';
import { serviceAccounts } from './reconciler/service-account.ts';
import { dataClaims, memberPods } from './reconciler/watches.ts';
import { fileOf, renderChildren } from './resources/children.ts';

await runOperator({
  name: 'zookeeper-operator',
  version: manifest.version,
  description: manifest.description,
  flags: {
    defaultImage: z
      .string()
      .regex(/^\S+$/)
      .prefault('zookeeper:3.9.4')
      .describe('the image of a new ensemble that names none'),
    upgradeDeadline: duration
      .prefault('10m')
      .describe('how long an upgrade may make no progress before it counts as failed'),
    disableFinalizer: toggle.prefault('false').describe('never add the finalizer that deletes claims'),
  },
  fileOf,
  controllers: (flags) => [
    defineController({
      resource: zookeeperCluster,
      owns: [kinds.StatefulSet, kinds.Service, kinds.ConfigMap, kinds.Secret, kinds.PodDisruptionBudget],
      watches: [memberPods, dataClaims, serviceAccounts],
      predecessors: ['zookeeper-operator'],
      render: (spec, metadata) => renderChildren(spec, metadata, flags.defaultImage),
      reconcile: (pass) => reconcile(pass, flags),
      finalizer: {
        name: FINALIZER,
        wanted: (pass) => wantsFinalizer(pass, flags.disableFinalizer),
        finalize,
      },
    }),
  ],
});
