import { conditionOf, fingerprint, messageOf } from '@quintet/shared-k8s';
import type { Channel, OrdererPass } from '../api/ibp-orderer.ts';
import { hasAdmin } from '../api/version.ts';
import { surveyNode, type Survey } from '../fabric/admin.ts';
import { isWhole } from '../provision.ts';
import { isServing, type Sibling } from '../quorum.ts';
import { findEntry, type Restarts } from '../restart-queue.ts';
import type { Context } from './context.ts';
import { readyPodOf, siblingsOf } from './surroundings.ts';
import { Shelf } from './vault.ts';

export const CONSENTER_UPDATE = 'ConsenterUpdateRequired';
/** Channels are joined without any event in Kubernetes. */
const SURVEY_MS = 60_000;
const EJECTED_SURVEY_MS = 5000;

/** What a node's Ready pod says of itself. Undefined if there is none, or it cannot be asked. */
export async function askNode(
  pass: OrdererPass,
  name: string,
  withConsensus = false,
): Promise<Survey | undefined> {
  const host = readyPodOf(pass, name)?.status?.podIP;
  const tls = new Shelf(pass, name).identity('tls');
  if (!host || !isWhole(tls, false)) return undefined;
  return pass
    .outside(() => surveyNode(host, tls, withConsensus))
    .catch((error: unknown) => {
      pass.log.debug({ node: name }, `no survey: ${messageOf(error)}`);
      return undefined;
    });
}

export function askSiblings(pass: OrdererPass, restarts: Restarts): Promise<Sibling[]> {
  return Promise.all(
    siblingsOf(pass).map(async (sibling) => {
      const { name } = sibling.metadata;
      const survey = await askNode(pass, name);
      const isEjected = conditionOf(sibling, CONSENTER_UPDATE)?.reason === 'NotServing';
      const up = Boolean(readyPodOf(pass, name)) && !findEntry(restarts, name, 'waiting') && !isEjected;
      return { name, survey, up };
    }),
  );
}

/** Where a node stands with its restarts. */
export interface Progress {
  /** Its pod has yet to start with another key or host. */
  changing: boolean;
  /** A restart is under way. */
  restarting: boolean;
  /** One has just ended. */
  restarted: boolean;
}

/** Says that the node's channels must learn its new key or host, from the change until it is seen serving. */
function reportConsenter(
  { pass }: Context,
  { changing, restarting }: Progress,
  survey: Survey | undefined,
): void {
  const stored = conditionOf(pass.resource, CONSENTER_UPDATE);
  const message = "the node's key or host has changed: update its consenter entry in every channel";
  const isOpen = stored?.status === 'True';
  if (changing && !isOpen) pass.report.event('Warning', CONSENTER_UPDATE, message);
  if (!changing && !isOpen) return;
  const isOver = survey
    ? isServing(survey)
    : stored?.observedGeneration !== pass.resource.metadata.generation;
  // The pod that is being replaced still serves.
  if (!changing && !restarting && isOver) return pass.report.removeCondition(CONSENTER_UPDATE);
  pass.report.condition({
    type: CONSENTER_UPDATE,
    status: true,
    reason: changing ? 'Changed' : 'NotServing',
    message,
  });
  if (survey) pass.recheckIn(EJECTED_SURVEY_MS);
}

/** Shows the node's channels. */
export async function reportChannels(context: Context, state: Progress): Promise<void> {
  const { pass, node } = context;
  const { report, resource } = pass;
  const isAskable = hasAdmin(node.spec.version) && Boolean(readyPodOf(pass, node.name)?.status?.podIP);
  const isEjected = conditionOf(resource, CONSENTER_UPDATE)?.status === 'True';
  const survey = isAskable ? await askNode(pass, node.name, isEjected) : undefined;
  reportConsenter(context, state, survey);
  if (!isAskable) return report.removeCondition('ChannelsObserved');
  pass.recheckIn(SURVEY_MS);
  const message = survey
    ? undefined
    : 'the admin endpoint cannot be reached, so restarts go by pod readiness alone';
  report.condition({
    type: 'ChannelsObserved',
    status: Boolean(survey),
    reason: survey ? 'Reached' : 'Unreachable',
    message,
  });
  const shape = (channels: Channel[] = []): string =>
    fingerprint(channels.map((each) => ({ ...each, height: 0 })));
  if (survey && (state.restarted || shape(survey.channels) !== shape(resource.status?.channels)))
    report.status({ channels: survey.channels });
}
