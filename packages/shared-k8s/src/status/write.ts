import { fingerprint, type Kind } from '../api/objects.ts';
import type { Resource } from '../api/resource.ts';
import type { Client } from '../client/client.ts';

/** Replaces a resource's status if that changes it, provided nobody has changed the resource since it was read. */
export async function writeStatus<T extends Resource>(
  client: Client,
  kind: Kind<T>,
  resource: T,
  status: object,
): Promise<T> {
  if (fingerprint(status) === fingerprint(resource.status)) return resource;
  const patch = [
    { op: 'replace', path: '/metadata/resourceVersion', value: resource.metadata.resourceVersion },
    { op: 'add', path: '/status', value: status },
  ];
  return client.patch(kind, resource.metadata, patch, { subresource: 'status' });
}
