import * as z from 'zod';
import { dnsLabel, dnsName, hostPort, matching, meshDuration, opaque, port } from './fields.ts';

const locality = matching(
  '[^/*]+(/[^/*]+){0,2}|([^/*]+/){0,2}\\*',
  'region/zone/subzone, where the last part given may be *',
);
const region = matching('[^/*]+', 'a region');

export const localityLb = z.strictObject({
  enabled: z.boolean().optional().describe('Whether to balance by locality.'),
  distribute: z
    .array(
      z.strictObject({
        from: locality.describe("The callers' region/zone/subzone. The last part given may be *."),
        to: z
          .record(locality, z.int().min(1).max(100))
          .refine(
            (to) => Object.values(to).reduce((a, b) => a + b, 0) === 100,
            'the weights must add up to 100',
          )
          .describe('Weights by locality, which add up to 100.'),
      }),
    )
    .refine(
      (rules) => !rules.some((a) => rules.some((b) => a !== b && overlaps(a.from, b.from))),
      'two entries cover the same locality',
    )
    .optional()
    .describe('Shares of traffic between localities.'),
  failover: z
    .array(
      z
        .strictObject({
          from: region.describe('The region that has failed.'),
          to: region.describe('The region that takes its traffic.'),
        })
        .refine(({ from, to }) => from !== to, 'from and to must differ'),
    )
    .optional()
    .describe('Where traffic goes when a region has no healthy endpoint.'),
});

function overlaps(outer: string, inner: string): boolean {
  return `${inner}/`.startsWith(outer.endsWith('*') ? outer.slice(0, -1) : `${outer}/`);
}

const each = (schema: z.ZodType, names: string): z.ZodRawShape =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, schema]));

const strings = z.array(z.string());
const mode = (...modes: string[]): z.ZodType => z.strictObject({ mode: z.enum(modes) });

const proxyConfig = z.strictObject({
  ...each(
    z.string(),
    'configPath binaryPath serviceCluster proxyBootstrapTemplatePath customConfigFile meshId',
  ),
  ...each(meshDuration(0), 'drainDuration terminationDrainDuration fileFlushInterval'),
  ...each(hostPort, 'discoveryAddress statsdUdpAddress zipkinAddress'),
  ...each(port, 'proxyAdminPort statusPort'),
  ...each(z.int().min(0), 'concurrency statNameLength fileFlushMinSizeKb'),
  ...each(z.boolean(), 'holdApplicationUntilProxyStarts statsCompression'),
  ...each(strings, 'extraStatTags caCertificatesPem'),
  ...each(z.record(z.string(), z.string()), 'proxyMetadata runtimeValues'),
  ...each(
    opaque(),
    `tracing sds envoyAccessLogService envoyMetricsService gatewayTopology readinessProbe proxyStatsMatcher
    image privateKeyProvider proxyHeaders`,
  ),
  tracingServiceName: z.enum([
    'APP_LABEL_AND_NAMESPACE',
    'CANONICAL_NAME_ONLY',
    'CANONICAL_NAME_AND_NAMESPACE',
  ]),
  interceptionMode: z.enum(['REDIRECT', 'TPROXY', 'NONE']),
  controlPlaneAuthPolicy: z.literal('MUTUAL_TLS'),
});

const meshKeys = z
  .strictObject({
    ...each(
      z.string(),
      'ingressClass ingressService ingressSelector accessLogFile accessLogFormat inboundClusterStatName outboundClusterStatName',
    ),
    ...each(
      z.boolean(),
      'enableTracing enableEnvoyAccessLogService disableEnvoyListenerLog enableAutoMtls enablePrometheusMerge',
    ),
    ...each(port, 'proxyListenPort proxyInboundListenPort proxyHttpPort'),
    ...each(meshDuration(1), 'connectTimeout dnsRefreshRate hboneIdleTimeout'),
    ...each(strings, 'defaultServiceExportTo defaultVirtualServiceExportTo defaultDestinationRuleExportTo'),
    ...each(z.array(opaque()), 'configSources caCertificates serviceSettings serviceScopeConfigs'),
    ...each(opaque(), 'tcpKeepalive ca defaultHttpRetryPolicy meshMTLS tlsDefaults'),
    protocolDetectionTimeout: meshDuration(0),
    rootNamespace: dnsLabel,
    trustDomain: dnsName,
    trustDomainAliases: z.array(dnsName),
    accessLogEncoding: z.enum(['TEXT', 'JSON']),
    ingressControllerMode: z.enum(['OFF', 'DEFAULT', 'STRICT']),
    h2UpgradePolicy: z.enum(['DO_NOT_UPGRADE', 'UPGRADE']),
    outboundTrafficPolicy: mode('ALLOW_ANY', 'REGISTRY_ONLY'),
    inboundTrafficPolicy: mode('PASSTHROUGH', 'LOCALHOST'),
    pathNormalization: z.strictObject({
      normalization: z.enum(['DEFAULT', 'NONE', 'BASE', 'MERGE_SLASHES', 'DECODE_AND_MERGE_SLASHES']),
    }),
    localityLbSetting: localityLb
      .extend({ failoverPriority: strings.optional() })
      .refine(
        ({ distribute, failover }) => !distribute || !failover,
        'takes distribute or failover, not both',
      ),
    discoverySelectors: z.array(z.lazy(() => labelSelector)),
    extensionProviders: z.array(z.object({ name: z.string().min(1) }).catchall(opaque())),
    defaultProviders: z.strictObject(each(strings, 'metrics tracing accessLogging')).partial(),
    defaultConfig: proxyConfig.partial(),
  })
  .partial();

export const labelSelector = z.strictObject({
  matchLabels: z.record(z.string(), z.string()).optional().describe('Labels that must all be there.'),
  matchExpressions: z
    .array(
      z.strictObject({
        key: z.string().describe('The label.'),
        operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How it relates to the values.'),
        values: strings.optional().describe('The values, for In and NotIn.'),
      }),
    )
    .optional()
    .describe('Requirements that must all hold.'),
});

/**
 * Open in the CRD, and checked by the operator: istiod skips a key that it does not know, and on a bad
 * value drops the whole configuration with no more than a line in its log.
 */
export const meshConfig = opaque().superRefine((value, context) => {
  for (const issue of meshKeys.safeParse(value).error?.issues ?? []) context.addIssue({ ...issue });
});
