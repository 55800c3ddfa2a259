import path from 'node:path';
import type { AuditEntry } from '@quintet/control-plane';
import {
  fingerprint,
  unless,
  type Client,
  type Kind,
  type KubeObject,
  type Resource,
} from '@quintet/shared-k8s';
import { isWrite } from '@quintet/test-kit';
import type { Play } from './scenario.ts';

/** Takes one new resource to its end state. */
export type Floor = (resource: Resource) => Promise<void>;

/** One resource that our operator has converged, and the requests it made for that. */
export interface Specimen {
  kind: Kind<Resource>;
  given: Resource;
  converged: Resource;
  requests: AuditEntry[];
}

interface Child {
  collection: string;
  object: KubeObject;
  /** The operator promises a dry run before it writes such an object. */
  tried: boolean;
}

const pathOf = ({ uri, verb, name = '' }: AuditEntry): string =>
  path.join(uri.replace(/\?.*/, ''), verb === 'create' ? name : '');

/** An object as a client would send it, without what the server and the neighbours added. */
function asSent({ metadata, ...content }: Resource): KubeObject {
  const { name, namespace, labels, annotations, ownerReferences } = metadata;
  const allocated = (key: string, value: unknown): unknown =>
    key === 'clusterIPs' || (key === 'clusterIP' && value !== 'None') ? undefined : value;
  const object = {
    ...content,
    status: undefined,
    metadata: { name, namespace, labels, annotations, ownerReferences },
  };
  return JSON.parse(JSON.stringify(object, allocated)) as KubeObject;
}

async function childrenOf(client: Client, { kind, requests }: Specimen, words: string[]): Promise<Child[]> {
  const writes = requests.filter(
    (entry) => isWrite(entry) && !entry.subresource && !['events', kind.plural].includes(entry.resource),
  );
  const children = [];
  for (const [objectPath, entries] of Map.groupBy(writes, pathOf)) {
    if (!words.some((word) => objectPath.includes(word))) continue;
    const live = await unless([404], client.request<Resource>({ method: 'GET', path: objectPath }));
    const tried = entries.some(({ uri }) => uri.includes('dryRun'));
    if (live) children.push({ collection: path.dirname(objectPath), object: asSent(live), tried });
  }
  return children;
}

/**
 * The least that any operator could do: with no watch, read or Event, it creates a copy of each object that ours
 * left for the specimen, and writes the resource's finalizers and status once.
 */
export async function learnFloor(client: Client, specimen: Specimen, play: Play): Promise<Floor> {
  const { kind, given, converged } = specimen;
  const wordsOf = (resource: Resource): string[] =>
    [resource.metadata.name, resource.metadata.uid, play.alias?.(resource)].filter(
      (word) => word !== undefined,
    );
  const words = wordsOf(converged);
  const { finalizers } = converged.metadata;
  const spec = fingerprint(converged.spec) === fingerprint(given.spec) ? undefined : converged.spec;
  const model = {
    children: await childrenOf(client, specimen, words),
    patch: (finalizers ?? spec) && { metadata: { finalizers }, spec },
    status: converged.status,
  };
  const text = JSON.stringify(model);

  return async (resource) => {
    const copy = wordsOf(resource).reduce(
      (all, word, index) => all.replaceAll(words[index] ?? '', word),
      text,
    );
    const { children, patch, status } = JSON.parse(copy) as typeof model;
    const create = async ({ collection, object, tried }: Child): Promise<void> => {
      const request = { method: 'POST', path: collection, body: object } as const;
      await play.awaitTurn?.(resource, object);
      if (tried) await client.request({ ...request, query: { dryRun: 'All' } });
      await client.request(request);
    };
    await Promise.all([patch && client.patch(kind, resource.metadata, patch), ...children.map(create)]);
    await play.awaitTurn?.(resource, resource);
    await client.patch(kind, resource.metadata, { status }, { subresource: 'status' });
  };
}
