import { conditionOf, isRecord, type Condition, type Finding } from '@quintet/shared-k8s';
import * as z from 'zod';
import { httpsURL } from './api/fields.ts';
import { LABEL } from './api/names.ts';
import { claim, quantity, type RegisteredCluster, type Status } from './api/registered-cluster.ts';
import { labelOf, slim } from './objects.ts';
import type { ManagedCluster } from './ocm/kinds.ts';

/** The conditions that the operator states. All others on a RegisteredCluster are the hub's. */
const OWN_CONDITIONS = new Set([
  'Ready',
  'ImportReady',
  'AccessReady',
  'ClusterProfileReady',
  'Duplicate',
  'Reconciling',
  'Stalled',
  'Paused',
]);

/** The most conditions, claims or resource names that are kept of one cluster. */
const MAX_ENTRIES = 200;
const MAX_TEXT = 1024;

const condition = z.object({
  type: z.string().min(1).max(316),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string().max(MAX_TEXT).optional(),
  message: z
    .string()
    .transform((message) => message.slice(0, MAX_TEXT))
    .optional(),
  lastTransitionTime: z.iso.datetime({ offset: true }).optional(),
});
const amount = z.tuple([z.string().max(316), quantity]);
const text = z.string().min(1).max(MAX_TEXT);

function valid<T>(schema: z.ZodType<T>, entries: unknown): T[] | undefined {
  const all: unknown[] = Array.isArray(entries) ? entries.slice(0, MAX_ENTRIES) : [];
  const kept = all.flatMap((entry) => {
    const { success, data } = schema.safeParse(entry);
    return success ? [data] : [];
  });
  return kept.length > 0 ? kept : undefined;
}

function amounts(given: unknown): Status['capacity'] {
  const kept = valid(amount, isRecord(given) ? Object.entries(given) : []);
  return kept && Object.fromEntries(kept);
}

/** What is cached of a ManagedCluster. Its spoke writes most of it, so each bad entry is dropped. */
export function sanitise(cluster: ManagedCluster): ManagedCluster {
  const { spec, status } = cluster;
  const kubernetes = text.safeParse(status?.version?.kubernetes).data;
  return {
    ...slim(cluster, Object.values(LABEL)),
    spec: {
      hubAcceptsClient: spec?.hubAcceptsClient,
      managedClusterClientConfigs: [{ url: spec?.managedClusterClientConfigs?.[0]?.url }],
    },
    status: {
      conditions: valid(condition, status?.conditions)?.filter(({ type }) => !OWN_CONDITIONS.has(type)),
      version: kubernetes ? { kubernetes } : undefined,
      capacity: amounts(status?.capacity),
      allocatable: amounts(status?.allocatable),
      clusterClaims: valid(claim, status?.clusterClaims),
    },
  };
}

/** The URL as the spoke reported it, unchecked. */
export const reportedURL = (cluster: ManagedCluster | undefined): string | undefined =>
  cluster?.spec?.managedClusterClientConfigs?.[0]?.url;

/** The status fields that follow a sanitised ManagedCluster. With none, all are undefined. */
export function mirroredFields(cluster: ManagedCluster | undefined, apiURL = reportedURL(cluster)): Status {
  const { version, capacity, allocatable, clusterClaims } = cluster?.status ?? {};
  const claimedID = clusterClaims?.find(({ name }) => name === 'id.k8s.io')?.value;
  return {
    version,
    capacity,
    allocatable,
    clusterClaims,
    clusterID: labelOf(cluster, LABEL.clusterID) || claimedID,
    apiURL: httpsURL.safeParse(apiURL).data,
  };
}

const findingOf = ({ status, ...rest }: Condition): Finding => ({
  ...rest,
  status: status === 'Unknown' ? status : status === 'True',
});

/** The hub's conditions to state, and the types of those it no longer has. */
export function mirroredConditions(
  resource: RegisteredCluster,
  cluster: ManagedCluster | undefined,
): { findings: Finding[]; vanished: string[] } {
  const stored = (resource.status?.conditions ?? []).map(({ type }) => type);
  return {
    findings: (cluster?.status?.conditions ?? []).map(findingOf),
    vanished: stored.filter((type) => !OWN_CONDITIONS.has(type) && !conditionOf(cluster, type)),
  };
}
