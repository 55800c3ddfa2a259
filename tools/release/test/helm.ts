import { parseManifests } from '@quintet/shared-k8s';
import { execa } from 'execa';

export const template = async (chart: string, ...args: string[]) =>
  parseManifests(Buffer.from((await execa('helm', ['template', 'r', chart, ...args])).stdout));

export const ofKind = (objects, wanted: string) => objects.filter(({ kind }) => kind === wanted);
