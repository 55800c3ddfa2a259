import type { Channel } from './api/ibp-orderer.ts';
import type { Survey } from './fabric/admin.ts';

/** Another node of the same ordering service. */
export interface Sibling {
  name: string;
  /** Its pod is Ready, it is not restarting, and it is not known to be out of its channels. */
  up: boolean;
  /** Undefined where it could not be asked. */
  survey?: Survey | undefined;
}

/** How many of `size` nodes must stay up. Where no majority can survive a restart, all the others. */
export function nodesNeeded(size: number, bft: boolean): number {
  const faulty = Math.floor((size - 1) / 3);
  return Math.min(size - 1, bft ? Math.ceil((size + faulty + 1) / 2) : Math.floor(size / 2) + 1);
}

const channelOf = (survey: Survey | undefined, name: string): Channel | undefined =>
  survey?.channels.find((channel) => channel.name === name);
const isConsenter = (channel: Channel | undefined): boolean => channel?.consensusRelation === 'consenter';

/** Why stopping a node would cost the quorum, of the service or of one of its channels. Undefined if it would not. */
export function quorumRisk(own: Survey | undefined, siblings: Sibling[], bft: boolean): string | undefined {
  const risk = (
    scope: string,
    members: Sibling[],
    serves: (member: Sibling) => boolean,
  ): string | undefined => {
    const down = members.filter((member) => !serves(member)).map(({ name }) => name);
    const isSafe = members.length - down.length >= nodesNeeded(members.length + 1, bft);
    return isSafe ? undefined : `${scope} would lose its quorum: waiting for ${down.join(', ')}`;
  };
  const inChannel = ({ name }: Channel): string | undefined =>
    risk(
      `channel ${name}`,
      siblings.filter(({ up, survey }) => !up || !survey || isConsenter(channelOf(survey, name))),
      ({ up, survey }) => up && (!survey || channelOf(survey, name)?.status === 'active'),
    );
  const channels = own?.channels.filter(isConsenter) ?? [];
  return [risk('the ordering service', siblings, ({ up }) => up), ...channels.map(inChannel)].find(Boolean);
}

/** The channels in which a restarted node has yet to catch up. The siblings must have been asked first. */
export function lagging(own: Survey, siblings: Sibling[]): string[] {
  const isBehind = ({ name, status, height }: Channel): boolean =>
    status !== 'active' ||
    own.isolated.includes(name) ||
    siblings.some(({ survey }) => (channelOf(survey, name)?.height ?? 0) > height);
  return own.channels.filter((channel) => isConsenter(channel) && isBehind(channel)).map(({ name }) => name);
}

/** Whether a node is an active consenter in every channel that it has joined. */
export const isServing = ({ channels, isolated }: Survey): boolean =>
  isolated.length === 0 && channels.every((channel) => isConsenter(channel) && channel.status === 'active');
