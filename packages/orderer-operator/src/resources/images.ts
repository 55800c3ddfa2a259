import { Fault } from '../api/fault.ts';
import type { Settings } from '../api/settings.ts';
import type { Spec } from '../api/spec.ts';
import { bareVersion, releaseOf } from '../api/version.ts';

const REPOSITORIES = {
  orderer: 'hyperledger/fabric-orderer',
  ordererInit: 'registry.access.redhat.com/ubi8/ubi-minimal',
  grpcweb: 'ghcr.io/hyperledger-labs/grpc-web',
};

export type Images = Record<keyof typeof REPOSITORIES, string>;

export const reference = (image: string, tag: string | undefined): string =>
  `${image}${tag?.startsWith('sha256:') ? '@' : ':'}${tag || 'latest'}`;

function defaultOf(spec: Spec, settings: Settings, role: keyof Images): { image: string; tag?: string } {
  const versions = settings.versions.orderer;
  const entry =
    versions[spec.version] ??
    Object.entries(versions).find(([name, each]) => each.default && name.startsWith(`${spec.version}-`))?.[1];
  const listed = (part: string): string | undefined => entry?.image[`${role.toLowerCase()}${part}`];
  const registry = (spec.registryURL ?? '').replace(/^no-registry-url\/?$|\/+$/, '');
  const image = listed('image') || REPOSITORIES[role];
  return {
    // A mirror takes the place of the registry that a built-in name has.
    image: registry ? `${registry}/${listed('image') || image.replace(/^[^/]+\.[^/]+\//, '')}` : image,
    tag: listed('tag') || listed('digest') || (role === 'orderer' ? bareVersion(spec.version) : undefined),
  };
}

/** The image of each container. `defaulted` is an orderer image that the Go operator wrote as a default. */
export function imagesOf(spec: Spec, settings: Settings, defaulted?: string): Images {
  const resolve = (role: keyof Images): string => {
    const [image, tag] = [spec.images?.[`${role}Image`], spec.images?.[`${role}Tag`]];
    const fallback = defaultOf(spec, settings, role);
    const given = image ? reference(image, tag) : reference(fallback.image, tag || fallback.tag);
    return given === defaulted ? reference(fallback.image, fallback.tag) : given;
  };
  return { orderer: resolve('orderer'), ordererInit: resolve('ordererInit'), grpcweb: resolve('grpcweb') };
}

/** The spec's orderer image, if it is just what the default would be. */
export function defaultedImage(spec: Spec, settings: Settings): string | undefined {
  const { orderer } = imagesOf(spec, settings);
  return orderer === imagesOf({ ...spec, images: {} }, settings).orderer ? orderer : undefined;
}

/** Throws if the tag of the orderer's image names another release than `version`. */
export function checkImage({ orderer }: Images, version: string): void {
  const tagged = /:(?:[a-z]\w*-)?v?([1-9]\.\d+)(?:[-.][^/]*)?$/.exec(orderer)?.[1];
  if (tagged && tagged !== releaseOf(version))
    throw new Fault(
      'VersionImageMismatch',
      `spec.images.ordererTag: ${orderer} is not Fabric ${releaseOf(version)}`,
    );
}
