// TLS and SASL as a pod is told of them. They are in its template, not in zoo.cfg, so a pod that restarts
// in place keeps the step that it was made for.
import type { Container, PodSpec } from '../api/fields.ts';
import { securePort } from '../api/ports.ts';
import { security, TLS_LEVEL, type Security, type TlsStage } from '../api/stage.ts';
import { VARIABLES } from '../api/validation.ts';
import { names, type Subject } from './names.ts';

export const SECURITY_ANNOTATION = 'quintet.dev/security';
const VOLUME = 'quintet-server-files';
const FOLDER = '/etc/quintet';

/** The keys of the Secret that the pods mount. */
export const fileNames = {
  identity: (id: string): string => `${id}.pem`,
  authorities: (id: string): string => `${id}.ca.crt`,
  trustStore: ({ trust }: TlsStage): string => `${trust.join('-')}.jks`,
  users: (id: string): string => `${id}.jaas`,
};

/** Whether every server has the secure client port open. */
export function servesTls({ stage }: Subject): boolean {
  return (stage.tls?.level ?? 0) >= TLS_LEVEL.used;
}

export function refusesPlainClients(subject: Subject): boolean {
  const { tls } = subject.spec;
  return servesTls(subject) && tls !== undefined && !tls.allowPlainClients;
}

function tlsConfig({ spec }: Subject, tls: TlsStage): Record<string, string | number | boolean> {
  const stores = (prefix: string): Record<string, string> => ({
    [`${prefix}.keyStore.location`]: `${FOLDER}/${fileNames.identity(tls.identity)}`,
    [`${prefix}.trustStore.location`]: `${FOLDER}/${fileNames.trustStore(tls)}`,
  });
  return {
    serverCnxnFactory: 'org.apache.zookeeper.server.NettyServerCnxnFactory',
    secureClientPort: securePort(spec).containerPort,
    'ssl.clientAuth': spec.tls?.requireClientCertificates ? 'need' : 'none',
    ...stores('ssl'),
    ...stores('ssl.quorum'),
    sslQuorum: tls.level >= TLS_LEVEL.used,
    portUnification: tls.level < TLS_LEVEL.only,
    // It goes by reverse DNS, which names a pod after any one of its Services, and so breaks quorums at random.
    'ssl.quorum.hostnameVerification': false,
  };
}

/** The keys that the start script adds to zoo.cfg. */
export function securityConfig(subject: Subject): Record<string, string | number | boolean> {
  const { spec, stage } = subject;
  return {
    ...(stage.tls && tlsConfig(subject, stage.tls)),
    ...(stage.users && {
      'authProvider.sasl': 'org.apache.zookeeper.server.auth.SASLAuthenticationProvider',
      sessionRequireClientSASLAuth: !spec.sasl?.allowAnonymousClients,
    }),
  };
}

export function isSecured({ tls, users }: Security): boolean {
  return tls !== undefined || users !== undefined;
}

export interface SecurityParts {
  annotations?: Record<string, string>;
  env: NonNullable<Container['env']>;
  mounts: NonNullable<Container['volumeMounts']>;
  volumes: NonNullable<PodSpec['volumes']>;
}

export function securityParts(subject: Subject): SecurityParts {
  const { metadata, stage } = subject;
  if (!isSecured(stage)) return { env: [], mounts: [], volumes: [] };
  const lines = Object.entries(securityConfig(subject)).map(([key, value]) => `${key}=${value}\n`);
  const variables = {
    [VARIABLES.securityConfig]: lines.join(''),
    // The probes need a plain port, so it closes to all but the pod itself.
    [VARIABLES.clientAddress]: stage.tls && (refusesPlainClients(subject) ? '127.0.0.1' : '0.0.0.0'),
    [VARIABLES.loginFile]: stage.users && `${FOLDER}/${fileNames.users(stage.users)}`,
  };
  return {
    annotations: { [SECURITY_ANNOTATION]: JSON.stringify(security.parse(stage)) },
    env: Object.entries(variables).flatMap(([name, value]) => (value ? [{ name, value }] : [])),
    mounts: [{ name: VOLUME, mountPath: FOLDER, readOnly: true }],
    volumes: [{ name: VOLUME, secret: { secretName: names.serverFiles(metadata.name) } }],
  };
}
