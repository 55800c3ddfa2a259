import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { Failure, InvalidSpec, type Service } from '@quintet/shared-k8s';

const IP_OVERRIDE = 'service.banzaicloud.io/ip-address-override';
const HOST_OVERRIDE = 'service.banzaicloud.io/hostname-override';
/** Each lookup holds one of the few threads that all of the process's lookups share. */
const MAX_HOSTS = 16;

/** A Service's annotations without those that dictate its address. */
export function withoutOverrides(annotations: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(annotations).filter(([key]) => key !== IP_OVERRIDE && key !== HOST_OVERRIDE),
  );
}

/** Where a gateway's Service is reached: addresses and host names. Undefined while a load balancer has none. */
export function endpointsOf({ metadata, spec, status }: Service): string[] | undefined {
  const items = (key: string): string[] => metadata.annotations?.[key]?.split(/[\s,]+/).filter(Boolean) ?? [];
  if (!items(IP_OVERRIDE).every((item) => isIP(item))) {
    throw new InvalidSpec([
      `spec.serviceAnnotations["${IP_OVERRIDE}"]: expected IP addresses, separated by commas`,
    ]);
  }
  if (items(HOST_OVERRIDE).length > MAX_HOSTS)
    throw new InvalidSpec([`spec.serviceAnnotations["${HOST_OVERRIDE}"]: at most ${MAX_HOSTS} host names`]);
  const override = [items(IP_OVERRIDE), items(HOST_OVERRIDE)].find(({ length }) => length > 0);
  if (override) return override;
  if (spec?.type !== 'LoadBalancer')
    return spec?.type === 'ClusterIP' && spec.clusterIP ? [spec.clusterIP] : [];
  const assigned = status?.loadBalancer?.ingress?.flatMap(({ ip, hostname }) => ip || hostname || []) ?? [];
  return assigned.length > 0 ? assigned : undefined;
}

/** Sorted addresses, with each host name replaced by its IPv4 ones. */
export async function resolve(endpoints: string[]): Promise<string[]> {
  const found = endpoints.map(async (host) => {
    if (isIP(host)) return [host];
    const records = await lookup(host, { all: true, family: 4 }).catch((cause: unknown) => {
      throw new Failure('AddressUnresolved', `the gateway's host name ${host} does not resolve`, { cause });
    });
    return records.map(({ address }) => address);
  });
  return [...new Set((await Promise.all(found)).flat())].sort();
}
