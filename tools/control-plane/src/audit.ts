import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';

/** One request to the API server. A watch is recorded once, when it starts. */
export interface AuditEntry {
  user: string;
  /** `get`, `list`, `watch`, `create`, `update`, `patch`, `delete` or `deletecollection`. */
  verb: string;
  /** The plural name, such as `configmaps`; empty for discovery and other paths outside any resource. */
  resource: string;
  subresource?: string;
  namespace?: string;
  name?: string;
  /** The HTTP status of the reply. */
  code: number;
  uri: string;
  userAgent: string;
  /** When the request arrived, in RFC 3339. */
  time: string;
}

interface AuditEvent {
  user: { username?: string };
  verb: string;
  objectRef?: Partial<Pick<AuditEntry, 'resource' | 'subresource' | 'namespace' | 'name'>>;
  responseStatus?: { code?: number };
  requestURI: string;
  userAgent?: string;
  requestReceivedTimestamp: string;
}

/** The identity of the cluster's own components, whose requests are not recorded. */
export const systemUser = 'system:quintet';

export const auditPolicy = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    { level: 'None', users: ['system:apiserver', systemUser] },
    { level: 'None', nonResourceURLs: ['/healthz*', '/livez*', '/readyz*'] },
    { level: 'Metadata', verbs: ['watch'], omitStages: ['ResponseComplete'] },
    { level: 'Metadata', omitStages: ['ResponseStarted'] },
  ],
};

/** Every request in an audit log, oldest first. To poll a log, use {@link followAudit}. */
export function readAudit(path: string): Promise<AuditEntry[]> {
  return followAudit(path)();
}

/** Returns a function that gives every request so far, reading only what was added since its last call. */
export function followAudit(path: string): () => Promise<AuditEntry[]> {
  const entries: AuditEntry[] = [];
  let offset = 0;

  return async () => {
    const start = offset;
    const read = await buffer(createReadStream(path, { start }));
    // An overlapping call may have moved the offset, and the last line may be half written.
    const added = read.subarray(offset - start, read.lastIndexOf('\n') + 1);
    offset += added.length;
    for (const line of added.toString().split('\n')) {
      if (line) entries.push(toEntry(JSON.parse(line) as AuditEvent));
    }
    return [...entries];
  };
}

function toEntry(event: AuditEvent): AuditEntry {
  const { resource = '', subresource, namespace, name } = event.objectRef ?? {};
  return {
    user: event.user.username ?? '',
    verb: event.verb,
    resource,
    subresource,
    namespace,
    name,
    code: event.responseStatus?.code ?? 0,
    uri: event.requestURI,
    userAgent: event.userAgent ?? '',
    time: event.requestReceivedTimestamp,
  };
}
