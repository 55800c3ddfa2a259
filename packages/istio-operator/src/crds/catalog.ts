/** One of Istio's own kinds. */
export interface Entry {
  group: string;
  kind: string;
  plural: string;
  shortName?: string;
  /** The stored one first. */
  versions: [string, ...string[]];
  /** Columns of `kubectl get`, as name and path. */
  columns?: Record<string, string>;
  needsSpec?: true;
}

const Age = '.metadata.creationTimestamp';
const networking = {
  group: 'networking.istio.io',
  versions: ['v1', 'v1alpha3', 'v1beta1'],
} satisfies Partial<Entry>;
const security = { group: 'security.istio.io', versions: ['v1', 'v1beta1'] } satisfies Partial<Entry>;
const extensions = {
  group: 'extensions.istio.io',
  versions: ['v1alpha1'],
  columns: { Age },
  needsSpec: true,
} satisfies Partial<Entry>;

export const CATALOG: Entry[] = [
  {
    ...networking,
    kind: 'DestinationRule',
    plural: 'destinationrules',
    shortName: 'dr',
    columns: { Host: '.spec.host', Age },
  },
  { ...networking, kind: 'EnvoyFilter', plural: 'envoyfilters', versions: ['v1alpha3'] },
  { ...networking, kind: 'Gateway', plural: 'gateways', shortName: 'gw' },
  { ...networking, kind: 'ProxyConfig', plural: 'proxyconfigs', versions: ['v1beta1'] },
  {
    ...networking,
    kind: 'ServiceEntry',
    plural: 'serviceentries',
    shortName: 'se',
    needsSpec: true,
    columns: { Hosts: '.spec.hosts', Location: '.spec.location', Resolution: '.spec.resolution', Age },
  },
  { ...networking, kind: 'Sidecar', plural: 'sidecars' },
  {
    ...networking,
    kind: 'VirtualService',
    plural: 'virtualservices',
    shortName: 'vs',
    columns: { Gateways: '.spec.gateways', Hosts: '.spec.hosts', Age },
  },
  {
    ...networking,
    kind: 'WorkloadEntry',
    plural: 'workloadentries',
    shortName: 'we',
    needsSpec: true,
    columns: { Age, Address: '.spec.address' },
  },
  {
    ...networking,
    kind: 'WorkloadGroup',
    plural: 'workloadgroups',
    shortName: 'wg',
    needsSpec: true,
    columns: { Age },
  },
  {
    ...security,
    kind: 'AuthorizationPolicy',
    plural: 'authorizationpolicies',
    shortName: 'ap',
    columns: { Action: '.spec.action', Age },
  },
  {
    ...security,
    kind: 'PeerAuthentication',
    plural: 'peerauthentications',
    shortName: 'pa',
    columns: { Mode: '.spec.mtls.mode', Age },
  },
  { ...security, kind: 'RequestAuthentication', plural: 'requestauthentications', shortName: 'ra' },
  {
    group: 'telemetry.istio.io',
    kind: 'Telemetry',
    plural: 'telemetries',
    shortName: 'telemetry',
    versions: ['v1alpha1', 'v1'],
    columns: { Age },
  },
  { ...extensions, kind: 'TrafficExtension', plural: 'trafficextensions' },
  { ...extensions, kind: 'WasmPlugin', plural: 'wasmplugins' },
];

/** The API groups of Istio's configuration. */
export const ISTIO_GROUPS = [...new Set(CATALOG.map(({ group }) => group))];

export const crdName = ({ plural, group }: Entry): string => `${plural}.${group}`;
