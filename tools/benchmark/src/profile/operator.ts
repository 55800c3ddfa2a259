import type { Profiler } from 'node:inspector';
import type { Parts, Sample } from './shares.ts';

/** The bundle is minified, so only V8's and Node's own frames tell what it is doing. */
export const OPERATOR_PARTS: Parts = {
  'garbage collection': /^\(garbage collector\)/,
  'hashes and certificates': / node:internal\/crypto\//,
  'sockets and streams': / node:(net|_tls_wrap|internal\/(streams\/|stream_base|tls\/))/,
};

/** What the operator's main thread does in the next `seconds`, less its idle time. */
export async function profileOperator(address: string, seconds: number): Promise<Sample[]> {
  const reply = await fetch(`http://${address}/debug/profile?seconds=${seconds}`);
  const { nodes } = (await reply.json()) as Profiler.Profile;
  const callers = new Map(nodes.flatMap((node) => (node.children ?? []).map((id) => [id, node] as const)));
  const stackOf = (node: Profiler.ProfileNode | undefined): string[] =>
    node ? [`${node.callFrame.functionName} ${node.callFrame.url}`, ...stackOf(callers.get(node.id))] : [];
  return nodes
    .filter(({ hitCount, callFrame }) => hitCount && callFrame.functionName !== '(idle)')
    .map((node) => ({ weight: node.hitCount ?? 0, stack: stackOf(node) }));
}
