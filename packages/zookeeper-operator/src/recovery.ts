import { isEphemeral } from './api/spec.ts';
import { isServing, type Ensemble, type Server } from './ensemble.ts';
import type { Subject } from './resources/names.ts';

/** The member to found the ensemble on again, or why that is refused. */
export function judgeRecovery(
  podName: string,
  { spec, stage }: Subject,
  { servers }: Ensemble,
): { survivor: Server } | { refusal: string } {
  const survivor = servers.find(({ name }) => name === podName);
  const serving = servers.find(isServing);
  if (stage.launcher === 'Image') return { refusal: 'recovery needs the Operator launcher' };
  if (isEphemeral(spec))
    return { refusal: 'ephemeral data would not outlive the restart that a recovery takes' };
  if (!survivor) return { refusal: 'it names no pod of this ensemble' };
  if (serving) return { refusal: `${serving.name} is part of a quorum, so there is nothing to recover from` };
  if (survivor.mode !== 'waiting' || survivor.terminating)
    return { refusal: `${podName} runs no server that waits for a quorum; its disk may be empty` };
  return { survivor };
}

/** The survivor restarts last: a server from before would teach it the old member list again. */
export function recoveryRestarts({ servers }: Ensemble, from: number, revision: string): Server[] {
  const outdated = servers.filter((server) => server.revision !== revision);
  const others = outdated.filter(({ id }) => id !== from);
  return (others.length > 0 ? others : outdated).filter(({ terminating }) => !terminating);
}
