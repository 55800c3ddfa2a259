import { join } from 'node:path';
import { debianPackages } from '@quintet/debian';
import { execa } from 'execa';
import { type Image, STANDARD_PATH } from './image.ts';
import { buildLayer, type Layer } from './layer.ts';

/** `/tmp`, and account files that know root and the given users, each with a group of the same name and id. */
export function systemLayers(users: Record<string, number>): Promise<Layer[]> {
  const accounts = Object.entries({ root: 0, ...users });
  const write = {
    '/etc/passwd': accounts.map(([name, id]) => `${name}:x:${id}:${id}::/:/bin/sh\n`).join(''),
    '/etc/group': accounts.map(([name, id]) => `${name}:x:${id}:\n`).join(''),
    '/etc/nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files dns\n',
  };
  return Promise.all([buildLayer({ write }), buildLayer({ folders: ['/tmp'], mode: '1777' })]);
}

/** `quintet/pause:1`, which holds a pod's namespaces open. */
export async function pauseImage(): Promise<Image> {
  const root = await debianPackages(['catatonit']);
  return {
    name: 'quintet/pause:1',
    config: { Entrypoint: ['/pause', '-P'], User: '65535:65535' },
    layers: [await buildLayer({ copy: { '/pause': join(root, 'usr/bin/catatonit') } })],
  };
}

/** `busybox:latest`, from Debian's static build. */
export async function busyboxImage(): Promise<Image> {
  const busybox = join(await debianPackages(['busybox-static']), 'bin/busybox');
  const { stdout: applets } = await execa({ lines: true })`${busybox} --list`;
  const link = Object.fromEntries(
    applets.filter((name) => name !== 'busybox').map((name) => [`/bin/${name}`, 'busybox']),
  );
  return {
    name: 'busybox:latest',
    config: { Cmd: ['sh'], Env: [`PATH=${STANDARD_PATH}`] },
    layers: [
      await buildLayer({ copy: { '/bin/busybox': busybox }, link }),
      ...(await systemLayers({ nobody: 65534 })),
    ],
  };
}
