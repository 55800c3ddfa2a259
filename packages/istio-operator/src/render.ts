import { keyOf, printManifests, type Declared, type KubeObject, type Metadata } from '@quintet/shared-k8s';
import { istio, type IstioSpec } from './api/istio.ts';
import { meshGateway, type GatewaySpec } from './api/mesh-gateway.ts';
import type { RemoteSpec } from './api/remote-istio.ts';
import { findPlane } from './claims.ts';
import { deadGatewayFields, deadRemoteFields } from './dead-fields.ts';
import { planeOf, type Plane, type Settings } from './plane.ts';
import { buildComponents, ignoredFields } from './resources/components.ts';
import { gatewayObjects } from './resources/gateway.ts';
import { only } from './resources/manifest.ts';
import { policyConflict } from './resources/policy.ts';
import { alone } from './resources/surroundings.ts';

interface Rendered {
  objects: KubeObject[];
  notes: string[];
}

const ignored = (fields: string[]): string[] => fields.map((field) => `ignored: ${field}`);
const planeAlone = (spec: IstioSpec, metadata: Metadata, settings: Settings): Plane =>
  planeOf(spec, metadata, spec.global === false, settings);

/** The children of an Istio that is the only one in a new cluster. */
export function renderIstio(spec: IstioSpec, metadata: Metadata, settings: Settings): Rendered {
  const plane = planeAlone(spec, metadata, settings);
  const objects = buildComponents(plane, alone(plane)).flatMap((component) => component.objects);
  const conflict = policyConflict(spec) ?? '';
  return {
    objects,
    notes: [...ignored(ignoredFields(plane, alone(plane), objects)), ...only(conflict, conflict)],
  };
}

function renderGateway(
  { metadata, spec }: Declared<GatewaySpec>,
  all: Declared[],
  settings: Settings,
): Rendered {
  const typed = ({ kind, ...rest }: Declared): KubeObject => ({
    apiVersion: istio.apiVersion,
    kind,
    ...rest,
  });
  const owner = findPlane(
    typed({ kind: meshGateway.kind, metadata, spec }),
    all.filter(({ kind }) => kind === istio.kind).map(typed),
  );
  const notes = ignored(deadGatewayFields(spec));
  if (!owner)
    return { objects: [], notes: [...notes, 'valid; add its Istio to the input to see its children'] };
  const plane = planeAlone(owner.spec as IstioSpec, owner.metadata, settings);
  return {
    objects: gatewayObjects(plane, { name: metadata.name, namespace: metadata.namespace ?? '', spec }),
    notes,
  };
}

function renderOne(resource: Declared, all: Declared[], settings: Settings): Rendered {
  if (resource.kind === istio.kind)
    return renderIstio(resource.spec as IstioSpec, resource.metadata, settings);
  if (resource.kind === meshGateway.kind)
    return renderGateway(resource as Declared<GatewaySpec>, all, settings);
  return {
    objects: [],
    notes: [
      ...ignored(deadRemoteFields(resource.spec as RemoteSpec)),
      'valid; its children depend on the running primary',
    ],
  };
}

/** The children of valid resources as YAML, each resource's after comments on its ignored fields. */
export function renderAll(resources: Declared[], settings: Settings): string {
  const parts = resources.map((resource) => {
    const { objects, notes } = renderOne(resource, resources, settings);
    const comments = notes.map((note) =>
      `${resource.kind} ${keyOf(resource.metadata)}: ${note}`.replaceAll(/[\r\n\u0085\u2028\u2029]/g, ' '),
    );
    return comments.map((comment) => `# ${comment}\n`).join('') + printManifests(objects);
  });
  return parts.join('');
}
