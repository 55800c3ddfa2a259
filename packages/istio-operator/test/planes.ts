import { istio } from '../src/api/istio.ts';
import { planeOf } from '../src/plane.ts';
import { buildComponents } from '../src/resources/components.ts';
import { alone } from '../src/resources/surroundings.ts';

/** A control plane named `cp` in istio-system, with no cluster. */
export function planeWith(spec: object = {}, name = 'cp') {
  const parsed = istio.spec.parse({ version: '1.30', ...spec });
  return planeOf(parsed, { name, namespace: 'istio-system' }, parsed.global === false, {
    hub: 'istio',
    allowNewerVersions: false,
    namespace: 'operators',
  });
}

export function childrenOf(spec: object = {}) {
  const plane = planeWith(spec);
  return JSON.parse(JSON.stringify(buildComponents(plane, alone(plane)).flatMap(({ objects }) => objects)));
}

export const pick = (objects, kind: string, name?: string) =>
  objects.find((object) => object.kind === kind && (!name || object.metadata.name === name));
