import { debianPackages } from '@quintet/debian';
import { buildLayer, busyboxImage, type Image, type LayerContents } from '@quintet/images';
import { neighbourBin } from '@quintet/test-kit';

/** Busybox with the C library and `contents`, running `command`. */
export async function packed(name: string, command: string[], contents: LayerContents): Promise<Image> {
  const base = await busyboxImage();
  const libc = await buildLayer({ copy: { '/': await debianPackages(['libc6']) } });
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
