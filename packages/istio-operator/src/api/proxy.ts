import * as z from 'zod';
import {
  block,
  dead,
  flag,
  hostPort,
  dnsName,
  matching,
  meshDuration,
  opaque,
  or,
  port,
  resources,
  text,
} from './fields.ts';

const optionalText = z.string().optional();

const tlsSettings = z
  .strictObject({
    mode: z.enum(['DISABLE', 'SIMPLE', 'MUTUAL', 'ISTIO_MUTUAL']).optional(),
    clientCertificate: optionalText,
    privateKey: optionalText,
    caCertificates: optionalText,
    sni: optionalText,
    subjectAltNames: z.array(z.string()).optional(),
  })
  .optional();

const endpoint = { enabled: flag(false), host: optionalText, port: z.int().optional() };

function isAddressed({ enabled, host, port: number }: z.output<z.ZodObject<typeof endpoint>>): boolean {
  return (
    !enabled || (port.safeParse(number).success && hostPort.safeParse(`${host ?? ''}:${number}`).success)
  );
}

const UNADDRESSED = 'needs a valid host and port when enabled';

const envoyService = block({
  ...endpoint,
  tlsSettings,
  tcpKeepalive: block({
    probes: or(z.int().min(0), 3),
    time: text('10s', meshDuration(1)),
    interval: text('10s', meshDuration(1)),
  }),
}).refine(isAddressed, UNADDRESSED);

export const initContainer = block({ image: optionalText, resources });

export const proxy = block({
  image: optionalText.describe('Default: proxyv2 at the version.'),
  init: initContainer.describe('The container that sets up traffic capture.'),
  resources,
  clusterDomain: text('cluster.local', dnsName),
  logLevel: or(z.enum(['trace', 'debug', 'info', 'warning', 'error', 'critical', 'off']), 'warning'),
  componentLogLevel: text(
    'misc:error',
    matching('\\w+:\\w+(,\\w+:\\w+)*', 'levels such as misc:error,upstream:debug'),
  ),
  privileged: flag(false),
  holdApplicationUntilProxyStarts: flag(false),
  lifecycle: opaque().optional(),
  accessLogFile: or(z.string(), '/dev/stdout').describe('Empty turns the access log off.'),
  accessLogFormat: text(''),
  accessLogEncoding: or(z.enum(['JSON', 'TEXT']), 'TEXT'),
  dnsRefreshRate: text('300s', meshDuration(1)),
  protocolDetectionTimeout: text('0', meshDuration(0)),
  envoyStatsD: block(endpoint).refine(isAddressed, UNADDRESSED),
  envoyMetricsService: envoyService,
  envoyAccessLogService: envoyService,
  enableCoreDump: z.boolean().optional(),
  coreDumpImage: optionalText,
  coreDumpDirectory: optionalText,
  useMetadataExchangeFilter: z.boolean().optional(),
  securityContext: dead,
});

const address = z
  .string()
  .refine((value) => !value || hostPort.safeParse(value).success, 'expected host:port')
  .optional();
const limit = or(z.int().min(0), 200);

const customTag = z.strictObject({
  literal: z.strictObject({ value: z.string() }).optional(),
  environment: z.strictObject({ name: z.string(), defaultValue: optionalText }).optional(),
  header: z.strictObject({ name: z.string(), defaultValue: optionalText }).optional(),
});

export const tracing = block({
  enabled: flag(true),
  tracer: or(z.enum(['zipkin', 'lightstep', 'datadog', 'stackdriver']), 'zipkin'),
  zipkin: block({ address, tlsSettings }),
  datadog: block({ address }),
  lightstep: block({
    address,
    accessToken: optionalText,
    secure: z.boolean().optional(),
    cacertPath: optionalText,
  }),
  stackdriver: block({
    debug: flag(false),
    maxNumberOfAttributes: limit,
    maxNumberOfAnnotations: limit,
    maxNumberOfMessageEvents: limit,
  }),
  customTags: z
    .record(
      z.string(),
      customTag.refine(
        (tag) => Object.keys(tag).length === 1,
        'expected one of literal, environment and header',
      ),
    )
    .optional(),
}).refine(
  ({ enabled, tracer, lightstep }) =>
    !enabled || tracer !== 'lightstep' || (lightstep.address && lightstep.accessToken),
  {
    path: ['lightstep'],
    message: 'needs an address and an accessToken',
  },
);
