import { randomUUID } from 'node:crypto';
import { zookeeperImage } from '@quintet/images';
import type { Part } from '../part.ts';

export default {
  neighbours: 'real ZooKeeper servers',
  kinds: [
    {
      apiVersion: 'zookeeper.pravega.io/v1beta1',
      kind: 'ZookeeperCluster',
      plural: 'zookeeperclusters',
      namespaced: true,
    },
  ],
  images: async () => [await zookeeperImage()],
  async prove({ admin }) {
    const zkCli = (pod: string, server: string, ...command: string[]): Promise<string> =>
      admin.kubectl(['exec', pod, '--', 'zkCli.sh', '-server', server, ...command]);
    const value = `hello-${randomUUID().slice(0, 8)}`;
    await zkCli('example-0', 'example-client:2181', 'create', '/demo', value);
    const read = (await zkCli('example-2', 'localhost:2181', 'get', '/demo'))
      .split('\n')
      .find((line) => line === value);
    if (!read) throw new Error(`example-2 does not have the value ${value} that was written to /demo`);
    return [
      `wrote ${value} to /demo through the Service example-client`,
      `read ${read} back from the member example-2`,
    ];
  },
} satisfies Part;
