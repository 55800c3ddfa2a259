import { debianPackages } from '@quintet/debian';
import { buildLayer, busyboxImage, type Image } from '@quintet/images';
import { chartRepository } from '@quintet/layer-applier/testing';
import { neighbourBin } from '@quintet/test-kit';
import { serve } from '../../server.ts';
import { exampleFiles, NAMESPACE, type Flux } from './flux.ts';

const IMAGE = 'quintet/demo-flux:1';
const CONTROLLERS = ['source-controller', 'helm-controller'];

const GIT_SERVER = `
mkdir -p /tmp/git/addons && cd /tmp/git/addons && cp -rL /files/repo/* . &&
git init -b main && git add . && git -c user.name=Demo -c user.email=demo@example.com commit -m Example &&
exec httpd -f -p 8080 -h /files`;
const GIT_CGI =
  '#!/bin/sh\nGIT_PROJECT_ROOT=/tmp/git GIT_HTTP_EXPORT_ALL=1 exec /usr/lib/git-core/git-http-backend\n';

/** Busybox, Git and the two controllers. */
async function image(): Promise<Image> {
  const [base, git, libraries] = await Promise.all([
    busyboxImage(),
    debianPackages(['git']),
    debianPackages(['libc6', 'libpcre2-8-0', 'zlib1g']),
  ]);
  const programs = ['/usr/bin/git', '/usr/lib/git-core/git-http-backend'].map((file) => [file, git + file]);
  const controllers = CONTROLLERS.map((name) => [`/usr/local/bin/${name}`, neighbourBin(name)]);
  const copies = [
    { '/lib': `${libraries}/usr/lib`, '/lib64': `${libraries}/usr/lib64` },
    Object.fromEntries([...programs, ...controllers]) as Record<string, string>,
  ];
  return {
    ...base,
    name: IMAGE,
    layers: [...(await Promise.all(copies.map((copy) => buildLayer({ copy })))), ...base.layers],
  };
}

const under = (folder: string, files: Record<string, Buffer>): Record<string, Buffer> =>
  Object.fromEntries(Object.entries(files).map(([name, bytes]) => [`${folder}/${name}`, bytes]));

export const realFlux: Flux = {
  neighbours: 'real source-controller and helm-controller',
  images: async () => [await image()],
  async start({ admin }) {
    const accounts = CONTROLLERS.map((name) => `--serviceaccount=${NAMESPACE}:${name}`);
    await admin.kubectl(['create', 'clusterrolebinding', 'flux', '--clusterrole=cluster-admin', ...accounts]);
    const files = {
      ...under('repo', await exampleFiles()),
      ...under('charts', await chartRepository(['settings'])),
      'cgi-bin/git': Buffer.from(GIT_CGI),
    };
    const storage = [
      '--storage-path=/tmp',
      `--storage-adv-addr=source-controller.${NAMESPACE}.svc.cluster.local.`,
    ];
    await Promise.all([
      serve(admin, {
        namespace: NAMESPACE,
        name: 'git',
        image: IMAGE,
        command: ['sh', '-c', GIT_SERVER],
        files,
        port: 8080,
      }),
      serve(admin, {
        namespace: NAMESPACE,
        name: 'source-controller',
        image: IMAGE,
        command: ['source-controller', ...storage],
        port: 9090,
      }),
      serve(admin, {
        namespace: NAMESPACE,
        name: 'helm-controller',
        image: IMAGE,
        command: ['helm-controller'],
        port: 9440,
      }),
    ]);
  },
  async prove({ admin }) {
    const output = await admin.run('helm', ['list', `--namespace=${NAMESPACE}`, '--deployed', '--short']);
    const names = output.split('\n').join(' and ');
    if (names !== 'dashboard and ingress') throw new Error(`Helm lists ${names || 'nothing'} as deployed`);
    return [`Helm lists ${names} as deployed`];
  },
};
