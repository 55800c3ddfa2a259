import * as z from 'zod';

export const API_VERSION = 'istio.banzaicloud.io/v1beta1';

/** The status fields of all three kinds, spelt as the Go operator spelt them. */
export const meshStatus = z.object({
  Status: z.string().optional().describe('Created, Reconciling, Available, ReconcileFailed or Unmanaged.'),
  ErrorMessage: z.string().optional().describe('Why the last attempt failed.'),
  GatewayAddress: z.array(z.string()).optional().describe("The gateway's IP addresses."),
});

export type MeshStatus = z.output<typeof meshStatus>;

export const column = (name: string, jsonPath: string): { name: string; type: string; jsonPath: string } => ({
  name,
  type: name === 'Age' ? 'date' : 'string',
  jsonPath,
});

export const COLUMNS = {
  status: column('Status', '.status.Status'),
  error: column('Error', '.status.ErrorMessage'),
  address: column('Ingress IPs', '.status.GatewayAddress'),
  age: column('Age', '.metadata.creationTimestamp'),
};

/** The columns of Istio and RemoteIstio. */
export const CLUSTER_COLUMNS = [
  COLUMNS.status,
  COLUMNS.error,
  COLUMNS.address,
  column('Network name', '.spec.networkName'),
  COLUMNS.age,
];
