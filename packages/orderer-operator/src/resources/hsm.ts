import type { HsmConfig } from '../api/hsm-config.ts';
import type { Container, PodSpec, Spec } from '../api/spec.ts';
import { DATA_MOUNT, resourcesOf } from './containers.ts';
import { reference } from './images.ts';

const SHARED = { name: 'shared', mountPath: '/shared' };
const ROOT = { runAsUser: 0, runAsNonRoot: false };
const PRIVILEGED = { privileged: true, allowPrivilegeEscalation: true };

/** `spec.images.hsmImage` and `hsmTag` as the HSM configuration wants them. */
export function hsmImages({ images }: Spec, { library }: HsmConfig): { hsmImage: string; hsmTag?: string } {
  if (library.autoUpdateDisabled && images?.hsmImage)
    return { hsmImage: images.hsmImage, hsmTag: images.hsmTag };
  const [, hsmImage = library.image, hsmTag] = /^(.+?)(?:@|:(?=[^/]+$))(.+)$/.exec(library.image) ?? [];
  return { hsmImage, hsmTag };
}

function libraryCopier(spec: Spec, hsm: HsmConfig): Container {
  const { hsmImage, hsmTag } = hsmImages(spec, hsm);
  return {
    name: 'hsm-client',
    image: reference(hsmImage, hsmTag),
    command: ['sh', '-c', 'mkdir -p /shared/hsm && cp -r -- "$1" /shared/hsm/', 'sh', hsm.library.filepath],
    resources: resourcesOf(spec, 'init'),
    securityContext: ROOT,
    volumeMounts: [SHARED],
  };
}

/** The pod with the HSM's library, files and daemon added. Its first container is the orderer. */
export function withHsm(pod: PodSpec, spec: Spec, hsm: HsmConfig): PodSpec {
  const { daemon, library } = hsm;
  const paths = (hsm.mountpaths ?? []).filter(({ usePVC }) => daemon || !usePVC);
  const mounts = paths.map(({ name, mountpath, subpath, usePVC }) =>
    usePVC
      ? { name: DATA_MOUNT.name, mountPath: mountpath }
      : { name, mountPath: mountpath, subPath: subpath },
  );
  const volumes = paths
    .filter(({ usePVC }) => !usePVC)
    .map(({ name, secret, paths: items, volumeSource }) => ({
      name,
      ...(volumeSource ?? { secret: { secretName: secret, items } }),
    }));
  const orderer = (container: Container): Container => ({
    ...container,
    volumeMounts: [
      ...(container.volumeMounts ?? []),
      { name: SHARED.name, mountPath: '/hsm/lib', subPath: 'hsm' },
      ...(daemon ? [SHARED] : []),
      ...mounts,
    ],
    ...(daemon && {
      command: ['sh', '-c', 'until [ -f /shared/daemon-launched ]; do sleep 1; done; exec orderer'],
      securityContext: { ...container.securityContext, ...PRIVILEGED },
    }),
  });
  const sidecar: Container | null | undefined = daemon && {
    name: 'hsm-daemon',
    image: daemon.image,
    env: daemon.envs ?? undefined,
    resources: daemon.daemon ?? resourcesOf(spec, 'hsmdaemon'),
    securityContext: { ...ROOT, ...PRIVILEGED, ...daemon.securityContext },
    volumeMounts: [SHARED, ...mounts],
  };
  const pullSecrets = [library.auth, daemon?.auth].flatMap((auth) => auth?.imagePullSecret || []);
  return {
    ...pod,
    initContainers: [...(pod.initContainers ?? []), libraryCopier(spec, hsm)],
    containers: [
      ...pod.containers.slice(0, 1).map(orderer),
      ...pod.containers.slice(1),
      ...(sidecar ? [sidecar] : []),
    ],
    volumes: [
      ...(pod.volumes ?? []),
      { name: SHARED.name, emptyDir: { medium: 'Memory' } },
      ...new Map(volumes.map((volume) => [volume.name, volume])).values(),
    ],
    imagePullSecrets: [...new Set([...(spec.imagePullSecrets ?? []), ...pullSecrets])].map((name) => ({
      name,
    })),
  };
}
