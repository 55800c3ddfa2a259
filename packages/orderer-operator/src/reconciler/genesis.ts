import { toBase64 } from '@quintet/shared-k8s';
import { ibpOrderer, specOf, type Orderer, type OrdererPass } from '../api/ibp-orderer.ts';
import { genesisBlock } from '../fabric/genesis.ts';
import { isWhole } from '../provision.ts';
import { issuerOf } from '../resources/config-maps.ts';
import { hostOf } from '../resources/names.ts';
import { namespaceOf } from './surroundings.ts';
import { Shelf } from './vault.ts';

/** Undefined until every node has its certificates. */
function build(pass: OrdererPass, nodes: Orderer[]): string | undefined {
  const members = nodes.map((node) => {
    const shelf = new Shelf(pass, node.metadata.name);
    const host = hostOf({ name: shelf.name, namespace: namespaceOf(pass), spec: specOf(node) }, 'orderer');
    return { shelf, host, spec: specOf(node), cert: shelf.identity('tls').cert ?? '' };
  });
  const [first] = members;
  if (!first || members.some(({ cert }) => !cert) || nodes.some(({ status }) => !status?.versions))
    return undefined;
  const { shelf, spec } = first;
  const [ecert, tls] = [shelf.identity('ecert'), shelf.identity('tls')];
  if (!isWhole(ecert, true) || !isWhole(tls, true)) return undefined;
  return toBase64(
    genesisBlock({
      channel: spec.systemChannelName ?? '',
      orgName: spec.orgName ?? '',
      mspID: spec.mspID ?? '',
      ecert,
      tls,
      admins: shelf.admins(),
      nodeOuIssuer: spec.disablenodeou ? undefined : issuerOf(ecert).pem,
      consenters: members,
    }),
  );
}

/** Gives one block to those of the parent's own nodes that wait for it. Each node then stores it in its Secret. */
export async function provideGenesis(pass: OrdererPass, nodes: Orderer[], size: number): Promise<void> {
  const blockOf = (node: Orderer): string | undefined =>
    new Shelf(pass, node.metadata.name).get(`${node.metadata.name}-genesis`)?.data?.['orderer.block'] ??
    specOf(node).genesisBlock;
  // A node with no status of ours may have a Secret that the cache does not show yet.
  if (nodes.some(({ status }) => status?.observedGeneration === undefined)) return;
  const waiting = nodes.filter((node) => !specOf(node).useChannelLess && !blockOf(node));
  if (waiting.length === 0) return;
  const block = nodes.map(blockOf).find(Boolean) ?? (nodes.length === size ? build(pass, nodes) : undefined);
  if (!block) return;
  // One at a time and over the version seen, so that a second block can never follow a first.
  for (const { metadata } of waiting)
    await pass.client.patch(ibpOrderer, metadata, {
      metadata: { resourceVersion: metadata.resourceVersion },
      spec: { genesisBlock: block },
    });
}
