import { isStale, type Deployment } from '@quintet/shared-k8s';
import type { Use } from '../api/crypto-spec.ts';
import type { OrdererPass } from '../api/ibp-orderer.ts';
import type { Spec } from '../api/spec.ts';
import type { Inputs } from '../inputs.ts';
import type { Source } from '../pki/sources.ts';
import type { Blueprint } from '../resources/blueprint.ts';
import type { Vault } from './vault.ts';

/** What a node was found with. */
export interface Found {
  pass: OrdererPass;
  deployment: Deployment | undefined;
  /** What its pod was started with. Undefined until the Deployment is made or taken over. */
  running: Inputs | undefined;
  /** The last handled spec. */
  recorded: Spec | undefined;
}

/** One pass over a node. */
export interface Context extends Found {
  node: Blueprint;
  sources: Record<Use, Source>;
  vault: Vault;
  /** False where the spec is refused, and `node` is built from the last handled one instead. */
  accepted: boolean;
}

/** Runs a task whose failure must not stop the rest of the pass, and adds that failure to `problems`. */
export async function attempt<T>(problems: unknown[], task: Promise<T>): Promise<T | undefined> {
  try {
    return await task;
  } catch (error) {
    if (isStale(error)) throw error;
    problems.push(error);
    return undefined;
  }
}
