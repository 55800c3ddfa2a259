import type { Logger } from 'pino';
import { kinds } from '../api/kinds.ts';
import { fingerprint, ownerReference, timestamp, type KubeObject } from '../api/objects.ts';
import { unless } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import { clip } from './conditions.ts';

export interface Notice {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  /** Default: the operator's name. */
  component?: string;
}

/** Writes Events. A repeat raises the count of the first instead of adding another, across restarts too. */
export class EventRecorder {
  readonly #component: string;
  readonly #log: Logger;

  constructor(component: string, log: Logger) {
    this.#component = component;
    this.#log = log;
  }

  /** Never rejects: a lost Event is logged, and fails no pass. */
  async record(client: Client, subject: KubeObject, { component, ...notice }: Notice): Promise<void> {
    const { name, namespace, uid } = subject.metadata;
    const stem = name.slice(0, 200).replace(/[^a-z0-9]+$/, '');
    const metadata = { name: `${stem}.${fingerprint([uid, notice])}`, namespace: namespace ?? 'default' };
    const now = timestamp();
    const event = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata,
      ...notice,
      message: clip(notice.message),
      involvedObject: { ...ownerReference(subject), namespace },
      source: { component: component ?? this.#component },
      count: 1,
      firstTimestamp: now,
      lastTimestamp: now,
    };
    try {
      if (await unless([409], client.create(kinds.Event, event))) return;
      const count = ((await client.get(kinds.Event, metadata))?.count ?? 0) + 1;
      await client.patch(kinds.Event, metadata, { count, lastTimestamp: now });
    } catch (error) {
      this.#log.warn({ err: error, reason: notice.reason }, 'could not record an Event');
    }
  }
}
