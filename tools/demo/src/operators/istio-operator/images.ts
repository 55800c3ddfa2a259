import { buildLayer, busyboxImage, type Image } from '@quintet/images';
import { neighbourBin } from '@quintet/test-kit';

/** The release that the programs in NEIGHBOUR_BIN are taken for. */
export const ISTIO_VERSION = '1.30.3';

async function imageOf(name: string, command: string, program?: string): Promise<Image> {
  const { config, layers } = await busyboxImage();
  const pages = await buildLayer({ write: { '/www/ready': 'ok', '/www/healthz/ready': 'ok' } });
  const programs = program
    ? [await buildLayer({ copy: { [`/bin/${program}`]: neighbourBin(program) } })]
    : [];
  return {
    name: `istio/${name}:${ISTIO_VERSION}`,
    config: {
      Entrypoint: ['sh', '-c', command, name],
      // The agent would otherwise probe the clouds' metadata addresses, and look for Envoy.
      Env: [...(config.Env ?? []), 'CLOUD_PLATFORM=none', 'DISABLE_ENVOY=true'],
    },
    layers: [...layers, pages, ...programs],
  };
}

/** Real istiod, and a real pilot-agent. There is no Envoy, so a web server stands in for its readiness port. */
export function realImages(): Promise<Image[]> {
  return Promise.all([
    imageOf('pilot', 'exec pilot-discovery "$@"', 'pilot-discovery'),
    imageOf('proxyv2', 'httpd -p 15021 -h /www && exec pilot-agent "$@"', 'pilot-agent'),
  ]);
}

/** A stand-in for istiod that only passes its readiness probe. */
export async function standInImages(): Promise<Image[]> {
  return [await imageOf('pilot', 'exec httpd -f -p 8080 -h /www')];
}
