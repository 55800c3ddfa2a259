import type { ConfigMap } from '@quintet/shared-k8s';
import { portOf, securePort } from '../api/ports.ts';
import type { Roster } from './config-map.ts';
import { childMetadata, names, type Subject } from './names.ts';
import { servesTls } from './security.ts';

/** The port that clients should use. */
export function advertisedPort(subject: Subject): number {
  return servesTls(subject) ? securePort(subject.spec).containerPort : portOf(subject.spec, 'client');
}

/** For a client's `envFrom`. It names the members that there are, not those that are wanted. */
export function connection(subject: Subject, { members }: Roster): ConfigMap {
  const port = advertisedPort(subject);
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: childMetadata(subject, names.connection(subject.metadata.name)),
    data: {
      ZOOKEEPER: members.map(({ host }) => `${host}:${port}`).join(),
      ZOOKEEPER_CLIENT_PORT: String(port),
      ZOOKEEPER_TLS: String(servesTls(subject)),
    },
  };
}
