// Each step costs one rolling restart, and servers one step apart can always form a quorum.
import { fingerprint } from '@quintet/shared-k8s';
import { TLS_LEVEL, type TlsStage } from '../api/stage.ts';
import { isServing, type Ensemble } from '../ensemble.ts';
import { isTrusted, type Bundle } from './certificates.ts';

export interface TlsFacts {
  current: TlsStage | undefined;
  /** From the user's Secret; undefined switches TLS off. */
  wanted: Bundle | undefined;
  /** Every bundle that can still be handed to a pod, by id. */
  bundles: Map<string, Bundle>;
  ensemble: Ensemble;
  /** Every member runs `current`, and is in step. */
  settled: boolean;
  now: Date;
}

export function finalTls(identity: string | undefined, level = TLS_LEVEL.only): TlsStage | undefined {
  return identity === undefined ? undefined : { level, identity, trust: [identity] };
}

/** Under another authority, members first learn to trust it, then change certificates, then forget the old one. */
function rotation(from: TlsStage, wanted: Bundle, held: Bundle | undefined): TlsStage | undefined {
  const interchangeable = held && isTrusted(held, wanted) && isTrusted(wanted, held);
  if (from.level === TLS_LEVEL.accepted || interchangeable) return finalTls(wanted.id, from.level);
  if (from.trust.includes(wanted.id)) return { ...from, identity: wanted.id };
  return { ...from, trust: [from.identity, wanted.id].sort() };
}

function stepFrom(from: TlsStage | undefined, { wanted, bundles, ensemble }: TlsFacts): TlsStage | undefined {
  if (!from) return finalTls(wanted?.id, TLS_LEVEL.accepted);
  if (!wanted) return from.level > TLS_LEVEL.accepted ? { ...from, level: from.level - 1 } : undefined;
  if (from.identity !== wanted.id) return rotation(from, wanted, bundles.get(from.identity));
  // A server whose member line names the client port would start with it open.
  const waits = from.trust.length > 1 || ensemble.leader?.members.some(({ clientPort }) => clientPort);
  return finalTls(wanted.id, waits ? from.level : Math.min(from.level + 1, TLS_LEVEL.only));
}

/** The step that the pod template should now have. */
export function nextTls(facts: TlsFacts): TlsStage | undefined {
  const { current, wanted, bundles, ensemble, settled, now } = facts;
  const isLost = current?.trust.some((id) => !bundles.has(id));
  const hasExpired = current && now > (bundles.get(current.identity)?.notAfter ?? now);
  // No server can start on this step any more, so there is nothing to stay compatible with.
  if (isLost || hasExpired) return finalTls(wanted?.id, current?.level);
  if (settled) return stepFrom(current, facts);

  // A step that no member has managed to take can still be taken back, or taken differently.
  const [first, ...others] = ensemble.servers.filter(isServing).map(({ security }) => security.tls);
  const differs = (other: TlsStage | undefined): boolean => fingerprint(other) !== fingerprint(first);
  const isBehind = ensemble.leader && differs(current) && !others.some(differs);
  return isBehind && !first?.trust.some((id) => !bundles.has(id)) ? stepFrom(first, facts) : current;
}
