import { keyOf } from '@quintet/shared-k8s';
import { settleClaims, type Claims } from '../claims.ts';
import type { Plane } from '../plane.ts';

/** One cluster of the mesh. */
export interface Member {
  cluster: string;
  network: string;
  addresses: string[];
}

/** What the builders must know of the cluster, beside the control plane's own spec. */
export interface Surroundings {
  claims: Claims;
  /** Of the control plane's own gateway. */
  addresses: string[];
  remotes: Member[];
  /** Whether another control plane is in the same namespace. */
  hasNeighbour: boolean;
  /** The certificate of the operator's SPIFFE endpoint, in PEM. */
  spiffeCertificate: string;
}

/** The surroundings of the only control plane in a new cluster. */
export function alone(plane: Plane): Surroundings {
  const claims = settleClaims([{ key: keyOf(plane), plane }], { tag: () => undefined });
  return { claims, addresses: [], remotes: [], hasNeighbour: false, spiffeCertificate: '' };
}
