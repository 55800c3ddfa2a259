import {
  applyOver,
  Failure,
  hasCode,
  isApplied,
  messageOf,
  stampApplied,
  type Client,
  type CustomResourceDefinition as Crd,
} from '@quintet/shared-k8s';
import pLimit from 'p-limit';
import { kinds } from '../api/kinds.ts';
import { isEstablished, keepingStored, labelled, mayReplace } from '../crds/definitions.ts';
import type { Version } from '../versions.ts';
import { PREDECESSOR, settle } from './holding.ts';
import type { World } from './world.ts';

/** Installs and upgrades Istio's CRDs, which all control planes share. It never deletes one. */
export class CrdKeeper {
  readonly #world: World;
  readonly #definitions: (version: Version) => Crd[];
  /** Hashing the schemas on every pass would be most of its cost. */
  readonly #stamped = new Map<string, Crd[]>();
  readonly #inTurn = pLimit(1);

  constructor(world: World, definitions: (version: Version) => Crd[]) {
    this.#world = world;
    this.#definitions = definitions;
  }

  /** Resolves to whether all are established. */
  ensure(client: Client, version: Version): Promise<boolean> {
    const wanted =
      this.#stamped.get(version.full) ??
      this.#definitions(version).map((crd) => stampApplied(labelled(crd, version.full)));
    this.#stamped.set(version.full, wanted);
    return this.#inTurn(async () =>
      (await settle(wanted.map((crd) => this.#ensureOne(client, crd, version)))).every(isEstablished),
    );
  }

  async #ensureOne(client: Client, wanted: Crd, version: Version): Promise<Crd> {
    const { name } = wanted.metadata;
    const live = this.#world.crds.get(name)?.get(name);
    if (
      live &&
      (live.metadata.deletionTimestamp || !mayReplace(live, version.full) || isApplied(wanted, live))
    )
      return live;
    const writer = {
      client,
      fieldManager: this.#world.site.cluster.fieldManager,
      predecessors: [PREDECESSOR],
    };
    return applyOver(writer, kinds.CustomResourceDefinition, keepingStored(wanted, live), live).catch(
      (cause: unknown) => {
        throw hasCode(cause, 409)
          ? cause
          : new Failure('IstioCRDUpdateFailure', `CRD ${name}: ${messageOf(cause)}`, { cause });
      },
    );
  }
}
