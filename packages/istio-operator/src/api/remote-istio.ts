import { isIP } from 'node:net';
import { defineResource } from '@quintet/shared-k8s';
import * as z from 'zod';
import { parseSelector } from '../label-selector.ts';
import { dead, dnsLabel, list, optionalObject, planeReference, resources, word } from './fields.ts';
import { servicePort } from './mesh-gateway.ts';
import { API_VERSION, CLUSTER_COLUMNS, meshStatus } from './status.ts';

const service = z.strictObject({
  name: dnsLabel.describe("A Service in the control plane's namespace."),
  labelSelector: z
    .string()
    .refine((value) => parseSelector(value), 'expected a label selector')
    .optional()
    .describe("Its pods. Default: the Service's selector."),
  podIPs: list(z.string().refine(isIP, 'expected an IP address')).describe('Further addresses.'),
  ports: list(
    servicePort.extend({
      targetPort: z.union([z.int(), z.string()]).optional().describe("The pods' port, by number or name."),
    }),
  ).describe("Default: the Service's ports."),
});

const unused = z.string().optional().describe('No longer has any effect: the primary injects.');

const spec = z.strictObject({
  istioControlPlane: planeReference,
  networkName: z
    .string()
    .refine((value) => !value || word.safeParse(value).success, 'expected a label value')
    .optional()
    .describe("The cluster's network. Default: the name of this resource."),
  enabledServices: z
    .array(service)
    .describe('Services of the primary to publish in the remote cluster, beside istiod.'),
  autoInjectionNamespaces: list(dnsLabel).describe(
    "Namespaces to label for injection. Default: the primary's list.",
  ),
  defaultResources: resources.describe("Resources of the remote cluster's gateways."),
  proxy: optionalObject(
    z.looseObject({ resources: resources.describe("Resources of the remote cluster's proxies.") }),
  ).describe('Only resources has an effect. It wins over defaultResources.'),
  citadel: dead,
  sidecarInjector: dead,
  proxyInit: dead,
  includeIPRanges: unused,
  excludeIPRanges: unused,
  excludeInboundPorts: unused,
  excludeOutboundPorts: unused,
});

export type RemoteSpec = z.output<typeof spec>;

export const remoteIstio = defineResource({
  apiVersion: API_VERSION,
  kind: 'RemoteIstio',
  plural: 'remoteistios',
  description:
    'A further cluster that a control plane serves. Its kubeconfig is in the Secret of the same name.',
  spec,
  status: meshStatus,
  columns: CLUSTER_COLUMNS,
});
