import type { Manifest } from '../api/kinds.ts';
import { meshGateway, type GatewaySpec, type ServicePort } from '../api/mesh-gateway.ts';
import { REVISION_LABEL, type Plane } from '../plane.ts';
import { checkGateway } from './gateway.ts';
import { maker, only } from './manifest.ts';
import { TUNNEL_PORT, WEBHOOK_PORT, XDS_PORT } from './mesh-config.ts';

const ROLES = {
  ingress: { app: 'istio-ingressgateway', istio: 'ingressgateway' },
  egress: { app: 'istio-egressgateway', istio: 'egressgateway' },
  meshExpansion: { app: 'istio-meshexpansion-gateway', istio: 'meshexpansiongateway' },
};

export type Role = keyof typeof ROLES;

/** A gateway that an Istio's spec turns on. */
export interface DeclaredGateway {
  role: Role;
  name: string;
  createOnly: boolean;
  spec: GatewaySpec;
}

function isEnabled({ spec }: Plane, role: Role): boolean {
  return (
    spec.gateways.enabled !== false &&
    (spec.gateways[role].enabled ?? (role === 'meshExpansion' && spec.meshExpansion))
  );
}

/** The gateway through which other networks come in, whose address is the control plane's. */
export function frontRole(plane: Plane): Role | undefined {
  return (['meshExpansion', 'ingress'] as const).find((role) => isEnabled(plane, role));
}

/** The ports through which other networks reach the mesh and istiod. */
function expansionPorts({ spec }: Plane): ServicePort[] {
  return [
    ...only(spec.meshExpansion || spec.multiMesh, { name: 'tcp-mtls', port: TUNNEL_PORT }),
    ...only(spec.meshExpansion, { name: 'tcp-istiod-grpc-tls', port: XDS_PORT }),
    ...only(spec.meshExpansion && spec.istiod.exposeWebhookPort, {
      name: 'tcp-istiodwebhook',
      port: WEBHOOK_PORT,
    }),
  ];
}

export function declaredGateways(plane: Plane): DeclaredGateway[] {
  const roles = (Object.keys(ROLES) as Role[]).filter((role) => isEnabled(plane, role));
  return roles.map((role) => {
    const { enabled: _, createOnly, sds: __, ...settings } = plane.spec.gateways[role];
    const added = expansionPorts(plane).filter(
      ({ port }) => role === frontRole(plane) && !settings.ports.some((own) => own.port === port),
    );
    const spec: GatewaySpec = {
      ...settings,
      type: role === 'egress' ? 'egress' : 'ingress',
      ports: [...settings.ports, ...added],
      labels: { ...ROLES[role], ...settings.labels, [REVISION_LABEL]: plane.revision },
      istioControlPlane: { name: plane.name, namespace: plane.namespace },
    };
    const name = plane.local(ROLES[role].app);
    checkGateway(name, spec, `spec.gateways.${role}`);
    return { role, name, createOnly, spec };
  });
}

export function frontGateway(plane: Plane): DeclaredGateway | undefined {
  return declaredGateways(plane).find(({ role }) => role === frontRole(plane));
}

export function meshGateways(plane: Plane): Manifest[] {
  return declaredGateways(plane).map(({ role, name, spec }) =>
    maker(plane, ROLES[role])(meshGateway, name, { spec }),
  );
}
