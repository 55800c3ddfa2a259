import { startControlPlane, type AuditEntry, type ControlPlane } from '@quintet/control-plane';
import { Admin, startRig, type Rig } from '@quintet/test-kit';
import { ADD_ON_CRDS, CORE_CRDS, installCRDs } from './crds.ts';
import { grantHubRights, HUB_USER, OPERATOR } from './hub.ts';
import { StandInHub } from './stand-in-hub.ts';

/** A real API server as a hub, with the stand-in for its programs. */
export interface TestHub {
  plane: ControlPlane;
  admin: Admin;
  play: StandInHub;
  /** The operator's, with the shipped hub roles. */
  kubeconfig: string;
  /** The operator's requests so far. */
  requests(): Promise<AuditEntry[]>;
  close(): Promise<unknown>;
}

export async function makeHub(plane: ControlPlane, crds = [...CORE_CRDS, ...ADD_ON_CRDS]): Promise<TestHub> {
  const admin = new Admin(plane.kubeconfig);
  const [kubeconfig] = await Promise.all([grantHubRights(plane, admin), installCRDs(admin, crds)]);
  const play = new StandInHub(plane.systemKubeconfig, plane.ca);
  return {
    plane,
    admin,
    play,
    kubeconfig,
    requests: async () => (await plane.audit()).filter(({ user }) => user === HUB_USER),
    close: () => Promise.all([play.close(), admin.close()]),
  };
}

/** The operator's own cluster, and a hub on another control plane that no HubConfig names yet. */
export async function startWorld(): Promise<{ rig: Rig; hub: TestHub; stop: () => Promise<unknown> }> {
  const [rig, hub] = await Promise.all([startRig(OPERATOR), startControlPlane().then(makeHub)]);
  return { rig, hub, stop: () => hub.close().then(() => Promise.all([rig.stop(), hub.plane.stop()])) };
}
