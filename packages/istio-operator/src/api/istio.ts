import { defineResource, type Resource } from '@quintet/shared-k8s';
import * as z from 'zod';
import {
  block,
  checkScale,
  clusterId,
  dead,
  dnsLabel,
  dnsName,
  flag,
  ipRanges,
  list,
  logScopes,
  opaque,
  optionalObject,
  or,
  podSettings,
  portNumbers,
  resources,
  scale,
  text,
  word,
  hostPort,
} from './fields.ts';
import { sidecarInjector } from './injector.ts';
import { localityLb, meshConfig } from './mesh-config.ts';
import { declaredGateway } from './mesh-gateway.ts';
import { initContainer, proxy, tracing } from './proxy.ts';
import { API_VERSION, CLUSTER_COLUMNS, meshStatus } from './status.ts';

const optionalText = z.string().optional();
const optionalFlag = z.boolean().optional();
const off = block({ enabled: flag(false) });

/** The autoscaler's maximum for istiod, unless given. */
export const ISTIOD_MAX_REPLICAS = 5;

const pilot = block({
  ...podSettings,
  ...scale,
  image: optionalText.describe('Default: pilot at the version.'),
  traceSampling: or(z.number().min(0).max(100), 1).describe(
    'The percentage of requests to trace. Default 1.',
  ),
  additionalContainerArgs: list(z.string()),
  spiffe: block({ operatorEndpoints: off.describe('Has the operator serve further trust roots to istiod.') }),
  certProvider: z.enum(['kubernetes', 'istiod']).optional(),
  enabled: optionalFlag,
  sidecar: optionalFlag,
  enableProtocolSniffingInbound: optionalFlag,
  enableProtocolSniffingOutbound: optionalFlag,
}).superRefine(checkScale(ISTIOD_MAX_REPLICAS));

const vault = block({
  enabled: flag(false),
  address: text('https://vault.vault:8200'),
  role: text('istiod'),
  certPath: text('vault:secret/data/pki/istiod#certificate'),
  keyPath: text('vault:secret/data/pki/istiod#privateKey'),
  certChainPath: optionalText.describe('Default: certPath.'),
  vaultEnvImage: text('ghcr.io/banzaicloud/vault-env:1.11.1'),
});

const istiod = block({
  enabled: flag(true),
  enableAnalysis: flag(false),
  externalIstiod: off,
  exposeWebhookPort: flag(false).describe(
    'Opens the injection port on the expansion gateway, for remote clusters.',
  ),
  multiControlPlaneSupport: flag(false).describe('Gives the root certificate ConfigMap a name of its own.'),
  ca: block({ vault: vault.describe('Reads the signing certificate from Vault.') }),
  enableStatus: optionalFlag,
  multiClusterSupport: optionalFlag,
});

const gateways = block({
  enabled: optionalFlag.describe('False turns all three off.'),
  ingress: optionalObject(declaredGateway),
  egress: optionalObject(declaredGateway),
  meshExpansion: optionalObject(declaredGateway),
  k8singress: block({ enabled: flag(false), enableHttps: flag(false) }),
});

const overlay = z.strictObject({
  groupVersionKind: block({ group: optionalText, version: optionalText, kind: optionalText }),
  objectKey: block({ name: optionalText, namespace: optionalText }),
  patches: list(
    z.strictObject({ type: text('replace'), path: text(''), value: text(''), parseValue: flag(false) }),
  ),
});

export type Overlay = z.output<typeof overlay>;

const spec = z.strictObject({
  version: z.string().describe('The Istio to install, as major.minor or major.minor.patch.'),
  global: optionalFlag.describe(
    'False adds the name of this resource to those of its children. Fixed once installed.',
  ),
  tags: list(dnsLabel).describe(
    'Revision tags: further values of the label istio.io/rev that select this control plane.',
  ),
  istiod: istiod.describe('What istiod does.'),
  pilot: pilot.describe('How istiod runs.'),
  proxy: proxy.describe('The proxies.'),
  proxyInit: initContainer.describe('Used where proxy.init says nothing.'),
  sidecarInjector: sidecarInjector.describe('Sidecar injection.'),
  gateways: gateways.describe('Gateways to make as MeshGateways.'),
  ambient: block({ enabled: flag(false), ztunnel: block({ image: optionalText, resources }) }).describe(
    'Ambient mode: ztunnel and the CNI plugin on each node.',
  ),
  tracing: tracing.describe('Where proxies send traces.'),
  meshConfig: meshConfig
    .optional()
    .describe("Istio's MeshConfig, merged over the one that the other fields give."),
  k8sResourceOverlays: list(overlay).describe('Patches for the children, applied in order.'),

  imagePullPolicy: or(z.enum(['Always', 'Never', 'IfNotPresent']), 'IfNotPresent').describe(
    'For all images.',
  ),
  imagePullSecrets: list(z.strictObject({ name: z.string() })).describe(
    'For all pods, injected ones included.',
  ),
  priorityClassName: optionalText.describe('For all workloads.'),
  defaultResources: resources.describe('For istiod and the proxies, where they name none.'),
  defaultPodDisruptionBudget: off.describe('Disruption budgets for istiod and the gateways.'),
  logging: block({ level: text('default:info', logScopes) }).describe("Log levels of Istio's programs."),

  meshPolicy: block({ mtlsMode: z.enum(['STRICT', 'PERMISSIVE', 'DISABLED']).optional() }).describe(
    'Mesh-wide mutual TLS. Default PERMISSIVE.',
  ),
  mtls: optionalFlag.describe('True means STRICT. meshPolicy wins.'),
  autoMtls: flag(true).describe('Clients use mutual TLS wherever the server has a proxy.'),
  trustDomain: text('cluster.local', dnsName).describe('The trust domain of workload identities.'),
  trustDomainAliases: list(dnsName).describe('Trust domains that count as the same.'),
  meshID: optionalText.describe('Default: the trust domain.'),
  clusterName: text('Kubernetes', clusterId).describe("This cluster's name in the mesh."),
  networkName: text('network1', word).describe("This cluster's network."),
  caAddress: text('', hostPort.or(z.literal(''))).describe(
    'Where proxies get certificates. Default: istiod.',
  ),
  citadel: optionalObject(z.looseObject({ caSecretName: optionalText })).describe(
    'caSecretName names a Secret with the signing certificate.',
  ),
  sds: optionalObject(z.looseObject({ tokenAudience: text('istio-ca') })).describe(
    'Only tokenAudience has an effect.',
  ),
  mountMtlsCerts: flag(false).describe('Mounts the Secret istio.<service account> in each proxy.'),

  outboundTrafficPolicy: block({ mode: or(z.enum(['ALLOW_ANY', 'REGISTRY_ONLY']), 'ALLOW_ANY') }).describe(
    'Whether unknown hosts can be reached.',
  ),
  localityLB: localityLb.optional().describe('Load balancing by locality.'),
  includeIPRanges: text('*', ipRanges).describe('Outbound ranges to capture.'),
  excludeIPRanges: text('', ipRanges).describe('Outbound ranges not to capture.'),
  excludeInboundPorts: text('', portNumbers).describe('Inbound ports not to capture.'),
  excludeOutboundPorts: text('', portNumbers).describe('Outbound ports not to capture.'),
  httpProxyEnvs: block({ httpProxy: optionalText, httpsProxy: optionalText, noProxy: optionalText }).describe(
    'Proxy variables for the containers of injected pods.',
  ),
  autoInjectionNamespaces: list(dnsLabel).describe(
    'Namespaces to label for injection. Global control plane only.',
  ),
  mixerlessTelemetry: z
    .strictObject({ enabled: optionalFlag })
    .optional()
    .describe('Prometheus metrics. On if the block is absent.'),
  watchOneNamespace: flag(false).describe('istiod sees its own namespace only.'),
  istioCoreDNS: optionalObject(z.looseObject({ enabled: flag(false) })).describe(
    'enabled has the proxies answer DNS queries.',
  ),

  meshExpansion: flag(false).describe('Exposes istiod and the services to other networks.'),
  multiMesh: flag(false).describe('Routes the domains of multiMeshExpansion between meshes.'),
  multiMeshExpansion: block({
    domains: list(dnsName),
    enabled: optionalFlag,
    envoyFilterEnabled: optionalFlag,
  }).describe('The domains of other meshes.'),
  globalDomain: text('', dnsName.or(z.literal(''))).describe('One more such domain.'),

  galley: dead,
  mixer: dead,
  policy: dead,
  telemetry: dead,
  nodeAgent: dead,
  proxyWasm: dead,
  certificates: z.array(opaque()).optional(),
  controlPlaneAuthPolicy: z.enum(['MUTUAL_TLS', 'NONE']).optional(),
  jwtPolicy: z.enum(['third-party-jwt', 'first-party-jwt']).optional(),
  defaultConfigVisibility: optionalText,
  useMCP: optionalFlag,
  watchAdapterCRDs: optionalFlag,
});

const status = meshStatus.extend({
  revision: optionalText.describe('The value of the label istio.io/rev that selects this control plane.'),
  revisioned: optionalFlag.describe('Whether the names of the children carry that of this resource.'),
  version: optionalText.describe(
    'The version that istiod has rolled out, which gateways and node agents follow.',
  ),
  usage: z
    .object({
      namespaces: z.int().describe('Namespaces whose labels select this control plane.'),
      pods: z.int().describe('Pods with a sidecar from it.'),
      stalePods: z.int().describe('Those of them that a restart would give another proxy image.'),
    })
    .optional()
    .describe('What depends on this control plane.'),
});

export type IstioSpec = z.output<typeof spec>;
export type IstioStatus = z.output<typeof status>;
export type Istio = Resource<IstioStatus>;

export const istio = defineResource({
  apiVersion: API_VERSION,
  kind: 'Istio',
  plural: 'istios',
  description: 'An Istio control plane.',
  spec,
  status,
  columns: CLUSTER_COLUMNS,
});
