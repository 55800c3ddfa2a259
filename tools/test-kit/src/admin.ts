import { randomBytes } from 'node:crypto';
import {
  Cluster,
  conditionOf,
  fromFiles,
  kinds,
  type Client,
  type Condition,
  type Kind,
  type KubeObject,
  type Resource,
} from '@quintet/shared-k8s';
import { execa } from 'execa';
import { until } from './until.ts';

type Name = Pick<KubeObject['metadata'], 'name' | 'namespace'>;

/** A cluster as its administrator uses it. */
export class Admin {
  readonly kubeconfig: string;
  readonly cluster: Cluster;
  readonly client: Client;

  constructor(kubeconfig: string) {
    this.kubeconfig = kubeconfig;
    this.cluster = new Cluster(fromFiles(kubeconfig), { name: 'admin' });
    this.client = this.cluster.client;
  }

  /** Standard output. Rejects with the program's own message if it fails. */
  async run(program: 'kubectl' | 'helm', args: string[], input?: string): Promise<string> {
    const env = { KUBECONFIG: this.kubeconfig, KUBECACHEDIR: `${this.kubeconfig}.cache` };
    return (await execa(program, args, { env, input })).stdout;
  }

  kubectl(args: string[], input?: string): Promise<string> {
    return this.run('kubectl', args, input);
  }

  /** Resolves once every CRD is served. */
  async crdsEstablished(): Promise<void> {
    // kubectl fails at once on a CRD so new that it has no conditions.
    await until('the CRDs', () => this.kubectl(['wait', '--for=condition=Established', 'crd', '--all']));
  }

  /** Creates a namespace and returns its name, by default a new one. */
  async namespace(
    name = `test-${randomBytes(4).toString('hex')}`,
    labels?: Record<string, string>,
  ): Promise<string> {
    await this.client.apply(kinds.Namespace, {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name, labels },
    });
    return name;
  }

  /** The object, once it exists and passes `check`. A timeout shows its last status. */
  async waitFor<T extends KubeObject>(
    kind: Kind<T>,
    name: Name,
    check: (object: T) => unknown = () => true,
    timeoutMs?: number,
  ): Promise<T> {
    let last: T | undefined;
    const passes = async (): Promise<T | undefined> => {
      last = await this.client.get(kind, name);
      return last && check(last) ? last : undefined;
    };
    return until(`${kind.kind} ${name.name}`, passes, timeoutMs).catch((error: Error) => {
      const state = last ? JSON.stringify((last as Resource).status, undefined, 1) : 'it does not exist';
      throw new Error(`${error.message} to satisfy ${check.toString()}: ${state}`);
    });
  }

  /** The condition, once it describes the current generation and has these fields. */
  async condition(
    kind: Kind,
    name: Name,
    wanted: Partial<Condition> & { type: string },
    timeoutMs?: number,
  ): Promise<Condition> {
    const holds = (resource: Resource): boolean => {
      const condition = conditionOf(resource, wanted.type);
      const expected = Object.entries({ ...wanted, observedGeneration: resource.metadata.generation });
      return expected.every(([field, value]) => condition?.[field as keyof Condition] === value);
    };
    const resource = await this.waitFor(kind, name, holds, timeoutMs).catch((error: Error) => {
      throw new Error(`no condition ${JSON.stringify(wanted)}`, { cause: error });
    });
    return conditionOf(resource, wanted.type) as Condition;
  }

  /** The Events about an object, as `<type> <reason>: <message>`. */
  async events({ name, namespace }: Name): Promise<string[]> {
    const events = await this.client.list(kinds.Event, {
      namespace,
      fieldSelector: `involvedObject.name=${name}`,
    });
    return events.map(({ type, reason, message }) => `${type} ${reason}: ${message}`);
  }

  close(): Promise<void> {
    return this.cluster.close();
  }
}
