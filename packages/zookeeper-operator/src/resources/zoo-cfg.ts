import { portOf } from '../api/ports.ts';
import type { Spec } from '../api/spec.ts';

const WHITELIST = '4lw.commands.whitelist';
const DEFAULT_WORDS = ['cons', 'envi', 'conf', 'crst', 'srvr', 'stat', 'mntr', 'ruok'];
/** The words that the probes and the operator send. */
const NEEDED_WORDS = ['conf', 'srvr', 'mntr', 'ruok'];

const FIXED = {
  dataDir: '/data',
  standaloneEnabled: false,
  reconfigEnabled: true,
  // An empty disk then cannot vote, so it can neither found a second ensemble nor outvote real data.
  'db.autocreate': false,
};

/** Keys that membership and its safety rest on, which `additionalConfig` cannot set. */
export function isReservedKey(key: string): boolean {
  const others = [
    'dynamicConfigFile',
    'clientPort',
    'clientPortAddress',
    'peerType',
    'DigestAuthenticationProvider.superDigest',
  ];
  return Object.hasOwn(FIXED, key) || others.includes(key) || /^(server\.|group|weight)/.test(key);
}

/** Makes a value read back unchanged from a Java properties file. */
function escape(value: string): string {
  return value.replaceAll(
    /^ |\\|[^ -~]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function whitelist(given: string | undefined): string {
  const words = given?.split(',').map((word) => word.trim()) ?? DEFAULT_WORDS;
  return words.includes('*') ? '*' : [...new Set([...words, ...NEEDED_WORDS])].filter(Boolean).join(', ');
}

export function zooCfg(spec: Spec): string {
  const { additionalConfig = {}, autoPurgeSnapRetainCount, autoPurgePurgeInterval, ...tuning } = spec.config;
  const additional = Object.entries(additionalConfig)
    .filter(([key]) => !isReservedKey(key) && key !== WHITELIST)
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const builtIn = Object.entries({
    ...FIXED,
    'metricsProvider.className': 'org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider',
    'metricsProvider.httpPort': portOf(spec, 'metrics'),
    'metricsProvider.exportJvmInfo': true,
    ...tuning,
    'autopurge.snapRetainCount': autoPurgeSnapRetainCount,
    'autopurge.purgeInterval': autoPurgePurgeInterval,
    'admin.serverPort': portOf(spec, 'admin-server'),
    // They are guarded only by the ACL of "/", which is open.
    'admin.snapshot.enabled': false,
    'admin.restore.enabled': false,
    // No limit, because a pod's own name can appear in DNS late.
    electionPortBindRetry: 0,
  }).filter(([key]) => !additional.some(([given]) => given === key));
  return [
    ...additional,
    [WHITELIST, whitelist(additionalConfig[WHITELIST])],
    ...builtIn,
    ['dynamicConfigFile', '/data/zoo.cfg.dynamic'],
  ]
    .map(([key, value]) => `${key}=${escape(String(value))}\n`)
    .join('');
}
