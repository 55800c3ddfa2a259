import { debianPackages } from '@quintet/debian';
import { rolldown } from 'rolldown';
import { buildLayer, busyboxImage, operatorImage, type Image, type LayerContents } from '@quintet/images';
import { neighbourBin } from '@quintet/test-kit';

/** Busybox with the C library and `contents`, running `command`. */
async function packed(name: string, command: string[], contents: LayerContents): Promise<Image> {
  const base = await busyboxImage();
  const root = await debianPackages(['libc6']);
  // Not the whole root: its /bin is a link, where busybox has a folder.
  const libc = await buildLayer({ copy: { '/lib': `${root}/lib`, '/lib64': `${root}/lib64` } });
  return {
    name,
    config: { ...base.config, Cmd: command },
    layers: [libc, ...base.layers, await buildLayer(contents)],
  };
}

/** The real orderer and osnadmin of a version such as 2.5.16, under the published image's name. */
export function ordererImage(version: string): Promise<Image> {
  const programs = ['orderer', 'osnadmin'].map((name): [string, string] => [
    `/usr/local/bin/${name}`,
    neighbourBin(`fabric-${version.slice(0, 3)}/${name}`),
  ]);
  return packed(`hyperledger/fabric-orderer:${version}`, ['orderer'], { copy: Object.fromEntries(programs) });
}

export const caImage = (): Promise<Image> =>
  packed('hyperledger/fabric-ca:1.5.21', ['fabric-ca-server', 'start'], {
    copy: { '/usr/local/bin/fabric-ca-server': neighbourBin('fabric-ca-server') },
  });

/** Stand-ins under the default names of the init and proxy images. The proxy only answers its probes. */
export async function helperImages(): Promise<Image[]> {
  const busybox = await busyboxImage();
  const listen = ['sh', '-c', 'trap exit TERM; httpd -f -p 8080 -h /tmp & wait'];
  return [
    { ...busybox, name: 'ubi8/ubi-minimal:latest' },
    { ...busybox, name: 'hyperledger-labs/grpc-web:latest', config: { ...busybox.config, Cmd: listen } },
  ];
}

/** `stand-in-main.ts` on the operator image's Node, under the name of a Fabric image. */
export async function standInImage(name: string): Promise<Image> {
  const bundle = await rolldown({ input: `${import.meta.dirname}/stand-in-main.ts`, platform: 'node' });
  const { output } = await bundle.generate({ codeSplitting: false, minify: true });
  const { config, layers } = await operatorImage('orderer-operator');
  const program = await buildLayer({ write: { '/app/stand-in.mjs': output[0].code } });
  return {
    name,
    config: { Env: config.Env, Cmd: ['node', '/app/stand-in.mjs'] },
    layers: [...layers, program],
  };
}
