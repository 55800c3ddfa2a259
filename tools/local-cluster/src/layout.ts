/** Addresses and paths inside the namespaces. Every cluster has its own, so they are constants. */
export const NODE = { name: 'node', ip: '10.88.0.1', bridge: 'cni0' };
export const POD_RANGE = '10.88.0.0/16';
export const SERVICE_RANGE = '10.96.0.0/16';
export const LOAD_BALANCER_NETWORK = '10.97';
/** Every name under it resolves to the node, whose port 443 follows the Ingresses. */
export const INGRESS_DOMAIN = 'cluster.test';
export const API_PORT = 6443;
export const REGISTRY_PORT = 5000;

export const STATE = '/run/quintet';
export const LOGS = `${STATE}/logs`;
export const RELAY_SOCKET = `${STATE}/relay.sock`;
/** For programs on the host. */
export const HOST_KUBECONFIG = `${STATE}/kubeconfig`;
/** For programs inside. */
export const INNER_KUBECONFIG = `${STATE}/kubeconfig-inside`;
export const VOLUMES = '/var/lib/volumes';

/** What the starter tells the program inside. */
export interface Settings {
  /** The root of the unpacked Debian packages. */
  debian: string;
  /** Where the host reaches the API server. */
  hostUrl: string;
  pauseImage: string;
}

/** The one message that the program inside sends back. */
export interface Outcome {
  error?: string;
}
