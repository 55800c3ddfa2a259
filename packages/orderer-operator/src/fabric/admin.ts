import * as z from 'zod';
import type { Channel } from '../api/ibp-orderer.ts';
import { withHttps, type Call } from '../https-call.ts';
import type { Identity } from '../pki/identity.ts';
import { PORTS } from '../resources/names.ts';

const CHANNELS = '/participation/v1/channels';
const TIMEOUT_MS = 5000;

const named = z.object({ name: z.string() });
const listing = z.object({ systemChannel: named.nullish(), channels: z.array(named).nullish() });
const detail = named.extend({ consensusRelation: z.string(), status: z.string(), height: z.number() });

/** What a node says of itself. */
export interface Survey {
  hasSystemChannel: boolean;
  channels: Channel[];
  /** Whether it leads any channel. */
  leads: boolean;
  /** Raft channels in which it has not heard from a majority. */
  isolated: string[];
}

async function read(call: Call, path: string): Promise<string> {
  const { status, text } = await call({ path });
  if (status !== 200) throw new Error(`${path} answered HTTP ${status}`);
  return text;
}

async function readChannels(call: Call): Promise<Pick<Survey, 'hasSystemChannel' | 'channels'>> {
  const { systemChannel, channels } = listing.parse(JSON.parse(await read(call, CHANNELS)));
  const names = [systemChannel ?? [], channels ?? []].flat().map(({ name }) => name);
  const details = await Promise.all(
    names.sort().map((name) => read(call, `${CHANNELS}/${encodeURIComponent(name)}`)),
  );
  return {
    hasSystemChannel: Boolean(systemChannel),
    channels: details.map((text) => detail.parse(JSON.parse(text))),
  };
}

/** Reads leadership and Raft's view of its peers from Prometheus text. */
export function readConsensus(metrics: string): Pick<Survey, 'leads' | 'isolated'> {
  const series = (name: string): Map<string, number> => {
    const lines = metrics.matchAll(new RegExp(`^consensus_${name}\\{channel="([^"]+)"\\} (\\S+)$`, 'gim'));
    return new Map(lines.map(([, channel = '', value]) => [channel, Number(value)]));
  };
  const active = series('etcdraft_active_nodes');
  return {
    leads: [...series('etcdraft_is_leader').values(), ...series('bft_is_leader').values()].includes(1),
    isolated: [...series('etcdraft_cluster_size')]
      .filter(([channel, size]) => size > 1 && (active.get(channel) ?? 0) <= size / 2)
      .map(([channel]) => channel),
  };
}

/** Asks a node's pod, as that node. `withConsensus` adds its metrics, where it serves them. */
export async function surveyNode(host: string, tls: Identity, withConsensus: boolean): Promise<Survey> {
  const options = {
    ca: [...tls.roots, ...tls.intermediates],
    cert: tls.cert,
    key: tls.key,
    // No certificate names a pod's address, so the node's CA alone vouches for it.
    checkServerIdentity: () => undefined,
  };
  const ask = <T>(port: number, task: (call: Call) => Promise<T>): Promise<T> =>
    withHttps({ host, port, timeoutMs: TIMEOUT_MS }, options, task);
  const [channels, metrics] = await Promise.all([
    ask(PORTS['orderer-admin'], readChannels),
    withConsensus ? ask(PORTS.operations, (call) => read(call, '/metrics')).catch(() => '') : '',
  ]);
  return { ...channels, ...readConsensus(metrics) };
}
