import * as z from 'zod';
import {
  block,
  dead,
  flag,
  hostPort,
  dnsName,
  matching,
  meshDuration,
  NO_EFFECT,
  opaque,
  or,
  port,
  resources,
  text,
} from './fields.ts';

const optionalText = z.string().optional();

const tlsSettings = z
  .strictObject({
    mode: z
      .enum(['DISABLE', 'SIMPLE', 'MUTUAL', 'ISTIO_MUTUAL'])
      .optional()
      .describe('Whether to use TLS, and whose certificate to show.'),
    clientCertificate: optionalText.describe('The file with the certificate, for MUTUAL.'),
    privateKey: optionalText.describe('The file with its key.'),
    caCertificates: optionalText.describe('The file with the authorities to trust.'),
    sni: optionalText.describe('The server name to ask for.'),
    subjectAltNames: z
      .array(z.string())
      .optional()
      .describe("Names of which the server's certificate must have one."),
  })
  .optional();

const endpoint = {
  enabled: flag(false).describe('Whether to send to it. Default false.'),
  host: optionalText.describe('Its host.'),
  port: z.int().optional().describe('Its port.'),
};

function isAddressed({ enabled, host, port: number }: z.output<z.ZodObject<typeof endpoint>>): boolean {
  return (
    !enabled || (port.safeParse(number).success && hostPort.safeParse(`${host ?? ''}:${number}`).success)
  );
}

const UNADDRESSED = 'needs a valid host and port when enabled';

const envoyService = block({
  ...endpoint,
  tlsSettings: tlsSettings.describe('TLS to it.'),
  tcpKeepalive: block({
    probes: or(z.int().min(0), 3).describe('Unanswered probes before the connection is dropped. Default 3.'),
    time: text('10s', meshDuration(1)).describe('Idle time before the first probe. Default 10s.'),
    interval: text('10s', meshDuration(1)).describe('Time between probes. Default 10s.'),
  }).describe('Keepalive on the connection to it.'),
}).refine(isAddressed, UNADDRESSED);

export const initContainer = block({
  image: optionalText.describe('Default: proxyv2 at the version.'),
  resources: resources.describe('Requests and limits of the container.'),
});

export const proxy = block({
  image: optionalText.describe('Default: proxyv2 at the version.'),
  init: initContainer.describe('The container that sets up traffic capture.'),
  resources: resources.describe('Requests and limits of the sidecar. Default: defaultResources.'),
  clusterDomain: text('cluster.local', dnsName).describe("The cluster's DNS domain. Default cluster.local."),
  logLevel: or(z.enum(['trace', 'debug', 'info', 'warning', 'error', 'critical', 'off']), 'warning').describe(
    "Envoy's log level. Default warning.",
  ),
  componentLogLevel: text(
    'misc:error',
    matching('\\w+:\\w+(,\\w+:\\w+)*', 'levels such as misc:error,upstream:debug'),
  ).describe("Envoy's log levels by component. Default misc:error."),
  privileged: flag(false).describe('Runs the injected containers privileged. Default false.'),
  holdApplicationUntilProxyStarts: flag(false).describe(
    "Starts a pod's own containers only once its proxy is ready. Default false.",
  ),
  lifecycle: opaque().optional().describe("The sidecar's lifecycle hooks."),
  accessLogFile: or(z.string(), '/dev/stdout').describe('Empty turns the access log off.'),
  accessLogFormat: text('').describe("The access log's format. Default: Istio's."),
  accessLogEncoding: or(z.enum(['JSON', 'TEXT']), 'TEXT').describe(
    "The access log's encoding. Default TEXT.",
  ),
  dnsRefreshRate: text('300s', meshDuration(1)).describe(
    'How often proxies resolve external hosts again. Default 300s.',
  ),
  protocolDetectionTimeout: text('0', meshDuration(0)).describe(
    "How long a proxy waits to tell a connection's protocol. Default 0: without end.",
  ),
  envoyStatsD: block(endpoint)
    .refine(isAddressed, UNADDRESSED)
    .describe("A StatsD server for Envoy's statistics."),
  envoyMetricsService: envoyService.describe("A gRPC service for Envoy's metrics."),
  envoyAccessLogService: envoyService.describe('A gRPC service for access logs.'),
  enableCoreDump: z.boolean().optional().describe(NO_EFFECT),
  coreDumpImage: optionalText.describe(NO_EFFECT),
  coreDumpDirectory: optionalText.describe(NO_EFFECT),
  useMetadataExchangeFilter: z.boolean().optional().describe(NO_EFFECT),
  securityContext: dead,
});

const address = z
  .string()
  .refine((value) => !value || hostPort.safeParse(value).success, 'expected host:port')
  .optional();
const limit = or(z.int().min(0), 200);

const customTag = z.strictObject({
  literal: z
    .strictObject({ value: z.string().describe('The value.') })
    .optional()
    .describe('A fixed value.'),
  environment: z
    .strictObject({
      name: z.string().describe('The variable.'),
      defaultValue: optionalText.describe('Used where it is not set.'),
    })
    .optional()
    .describe("A value from the proxy's environment."),
  header: z
    .strictObject({
      name: z.string().describe('The header.'),
      defaultValue: optionalText.describe('Used where it is absent.'),
    })
    .optional()
    .describe('A value from the request.'),
});

export const tracing = block({
  enabled: flag(true).describe('Whether proxies send traces. Default true.'),
  tracer: or(z.enum(['zipkin', 'lightstep', 'datadog', 'stackdriver']), 'zipkin').describe(
    'Which of the blocks below counts. Default zipkin.',
  ),
  zipkin: block({
    address: address.describe('Its host:port. Default zipkin.<namespace>:9411.'),
    tlsSettings: tlsSettings.describe('TLS to it.'),
  }).describe('A Zipkin collector.'),
  datadog: block({ address: address.describe('Its host:port. Default: port 8126 of the node.') }).describe(
    'A Datadog agent.',
  ),
  lightstep: block({
    address: address.describe('Its host:port.'),
    accessToken: optionalText.describe('The token for it.'),
    secure: z.boolean().optional().describe(NO_EFFECT),
    cacertPath: optionalText.describe(NO_EFFECT),
  }).describe('A Lightstep satellite.'),
  stackdriver: block({
    debug: flag(false).describe('Also prints traces. Default false.'),
    maxNumberOfAttributes: limit.describe('The most attributes in a span. Default 200.'),
    maxNumberOfAnnotations: limit.describe('The most annotations in a span. Default 200.'),
    maxNumberOfMessageEvents: limit.describe('The most message events in a span. Default 200.'),
  }).describe('Google Cloud Trace.'),
  customTags: z
    .record(
      z.string(),
      customTag.refine(
        (tag) => Object.keys(tag).length === 1,
        'expected one of literal, environment and header',
      ),
    )
    .optional()
    .describe('Tags to add to each span, by name.'),
}).refine(
  ({ enabled, tracer, lightstep }) =>
    !enabled || tracer !== 'lightstep' || (lightstep.address && lightstep.accessToken),
  {
    path: ['lightstep'],
    message: 'needs an address and an accessToken',
  },
);
