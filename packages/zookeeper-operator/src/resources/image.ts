import type { Spec } from '../api/spec.ts';
import type { Launcher } from '../api/stage.ts';

export interface ImageName {
  repository: string;
  tag: string;
}

export function splitImage(reference: string): ImageName {
  const colon = reference.indexOf(':', reference.lastIndexOf('/'));
  if (colon < 0) return { repository: reference, tag: 'latest' };
  return { repository: reference.slice(0, colon), tag: reference.slice(colon + 1) };
}

export function namesImage({ image }: Spec): boolean {
  return Boolean(image?.repository || image?.tag);
}

/** The stock image lacks the scripts that the Image launcher runs. */
export function defaultImageFor(launcher: Launcher, configured: string): ImageName {
  return launcher === 'Image' ? imageOf({}) : splitImage(configured);
}

/** Half a name is completed as the Go operator completed it. */
export function imageOf({ image }: Pick<Spec, 'image'>): ImageName {
  return { repository: image?.repository || 'pravega/zookeeper', tag: image?.tag || '0.2.15' };
}
