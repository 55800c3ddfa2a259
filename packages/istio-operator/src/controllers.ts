import { defineController, duration, keyOf, toggle, type ControllerDefinition } from '@quintet/shared-k8s';
import * as z from 'zod';
import { hostPort } from './api/fields.ts';
import { istio } from './api/istio.ts';
import { meshGateway } from './api/mesh-gateway.ts';
import { remoteIstio } from './api/remote-istio.ts';
import { istioCrds, readCrds, unpackSchemas } from './crds/definitions.ts';
import type { Settings } from './plane.ts';
import { CrdKeeper } from './reconciler/crds.ts';
import { reconcileGateway } from './reconciler/gateway.ts';
import { reconcileIstio, type Services } from './reconciler/istio.ts';
import { Links } from './reconciler/links.ts';
import { sweepOrphans } from './reconciler/orphans.ts';
import { reconcileRemote, removeRemote } from './reconciler/remote.ts';
import { FINALIZERS, removeIstio } from './reconciler/removal.ts';
import { reporting } from './reconciler/status.ts';
import { wakeGateways, wakeIstios, wakeRemotes } from './reconciler/wakes.ts';
import { World } from './reconciler/world.ts';
import { renderIstio } from './render.ts';
import { checkGateway } from './resources/gateway.ts';
import { SpiffeEndpoint } from './spiffe/endpoint.ts';

/** Put in by the bundler: see rolldown.config.ts. */
declare const ISTIO_SCHEMAS: string;

export const flags = {
  hub: z
    .string()
    .regex(/^\S*[^\s/]$/)
    .prefault('docker.io/istio')
    .describe("where Istio's images come from, unless a spec names its own"),
  allowNewerVersions: toggle
    .prefault('false')
    .describe('install later minors of Istio as the newest known one is'),
  istioCrdsFile: z
    .string()
    .optional()
    .describe("a file of Istio's official CRDs, to install in place of the built-in ones"),
  watchCreatedResourcesEvents: toggle.prefault('true').describe('restore a changed or deleted child at once'),
  remoteDeletionTimeout: duration
    .prefault('5m')
    .describe('how long an unreachable cluster may hold up the deletion of its RemoteIstio'),
  spiffeAddress: hostPort
    .optional()
    .describe("the host:port at which istiod reaches the operator's SPIFFE endpoint"),
  spiffeBindAddress: z
    .string()
    .regex(/^[^:]*:\d+$/, 'expected host:port or :port')
    .prefault(':9443')
    .describe('where that endpoint listens'),
};

type Flags = z.output<z.ZodObject<typeof flags>>;

export const settingsOf = ({ hub, allowNewerVersions, spiffeAddress }: Flags): Settings => ({
  hub,
  allowNewerVersions,
  spiffeAddress,
  namespace: process.env['POD_NAMESPACE'],
});

function startServices(world: World, given: Flags, onError: (error: unknown) => void): Services {
  const supplied = given.istioCrdsFile === undefined ? [] : readCrds(given.istioCrdsFile);
  const crds = new CrdKeeper(world, ({ minor }) =>
    istioCrds(unpackSchemas(ISTIO_SCHEMAS)[minor]).map(
      (own) => supplied.find(({ metadata }) => metadata.name === own.metadata.name) ?? own,
    ),
  );
  const [host = '', port] = given.spiffeBindAddress.split(':');
  const spiffe =
    given.spiffeAddress === undefined
      ? undefined
      : new SpiffeEndpoint(world.site.cluster, {
          address: given.spiffeAddress,
          bind: { host, port: Number(port) },
          namespace: world.settings.namespace,
          plane: (revision) =>
            world.istios
              .list()
              .map((each) => world.plane(each))
              .find((plane) => plane?.revision === revision),
          onError,
        });
  return { world, crds, spiffe };
}

/** The three controllers. They share one view of the cluster, which the first opens. */
export function controllers(given: Flags): ControllerDefinition[] {
  const repairs = given.watchCreatedResourcesEvents;
  let services: Services;
  let links: Links;
  return [
    defineController({
      resource: istio,
      render: (spec, metadata) => renderIstio(spec, metadata, settingsOf(given)).objects,
      triggers({ cluster, wake, log, resources }) {
        services = startServices(new World(cluster, settingsOf(given), resources), given, (err) =>
          log.error({ err }, 'the SPIFFE endpoint cannot listen'),
        );
        services.spiffe?.identity.onChange(() =>
          resources.list().forEach(({ metadata }) => wake(keyOf(metadata))),
        );
        wakeIstios(services.world, repairs, wake);
        sweepOrphans(services.world, (cause) =>
          log.debug({ cause }, 'could not delete what an Istio left behind'),
        );
      },
      reconcile: (pass) => reporting(pass, () => reconcileIstio(pass, services)),
      finalizer: { name: FINALIZERS.istio, finalize: (pass) => removeIstio(pass, services.world) },
    }),
    defineController({
      resource: meshGateway,
      render(spec, { name }) {
        checkGateway(name, spec);
        return [];
      },
      triggers: ({ wake }) => wakeGateways(services.world, repairs, wake),
      reconcile: (pass) => reporting(pass, () => reconcileGateway(pass, services.world)),
    }),
    defineController({
      resource: remoteIstio,
      render: () => [],
      triggers({ cluster, wake, resources }) {
        links = new Links(cluster, wake);
        resources.onChange(
          ({ before, after }) => before && !after && void links.close(keyOf(before.metadata)),
        );
        wakeRemotes(services.world, wake);
      },
      reconcile: (pass) => reporting(pass, () => reconcileRemote(pass, services.world, links)),
      finalizer: {
        name: FINALIZERS.remote,
        finalize: (pass) => removeRemote(pass, links, given.remoteDeletionTimeout),
      },
    }),
  ];
}
