import * as z from 'zod';
import {
  annotations,
  block,
  dead,
  dnsLabel,
  envVars,
  flag,
  list,
  opaque,
  optionalObject,
  text,
} from './fields.ts';
import { labelSelector } from './mesh-config.ts';

const cni = block({
  enabled: flag(false),
  image: z.string().optional().describe('Default: install-cni at the version.'),
  binDir: text('/opt/cni/bin'),
  confDir: text('/etc/cni/net.d'),
  chained: flag(true),
  excludeNamespaces: z.array(dnsLabel).optional().describe("Default: the control plane's namespace."),
  logLevel: text('info'),
  affinity: opaque().optional(),
  repair: block({
    enabled: flag(true),
    labelPods: flag(true),
    deletePods: flag(true),
    initContainerName: text('istio-validation'),
    brokenPodLabelKey: text('cni.istio.io/uninitialized'),
    brokenPodLabelValue: text('true'),
    hub: z.string().optional(),
    tag: z.string().optional(),
  }),
  includeNamespaces: z.array(z.string()).optional(),
  taint: dead,
});

/** The injector runs in istiod now, so the settings of its own workload are let through only to be reported. */
export const injectorSettings = z.looseObject({
  autoInjectionPolicyEnabled: flag(true).describe('False injects only the pods that ask for it.'),
  rewriteAppHTTPProbe: flag(true).describe('Sends probes through the proxy, so that they pass under STRICT.'),
  enableNamespacesByDefault: flag(false).describe('Also injects namespaces that have no injection label.'),
  neverInjectSelector: list(labelSelector),
  alwaysInjectSelector: list(labelSelector),
  injectedAnnotations: annotations,
  injectedContainerAdditionalArgs: list(z.string()),
  injectedContainerAdditionalEnvVars: envVars,
  templates: z
    .record(z.string(), z.string())
    .optional()
    .describe('Injection templates to add or replace, by name.'),
  initCNIConfiguration: cni.describe("Istio's CNI plugin, which spares pods the privileged init container."),
});

export const sidecarInjector = optionalObject(injectorSettings);
