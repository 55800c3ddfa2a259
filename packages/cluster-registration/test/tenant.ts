import { fromBase64, kinds, type Condition } from '@quintet/shared-k8s';
import type { Admin } from '@quintet/test-kit';
import { registeredCluster, type RegisteredCluster, type Status } from '../src/api/registered-cluster.ts';
import { header } from '../src/objects.ts';

/** One RegisteredCluster, as its tenant handles it. */
export class Registration {
  readonly name: string;
  readonly namespace: string;
  readonly #local: Admin;

  constructor(local: Admin, namespace: string, name: string) {
    this.#local = local;
    this.namespace = namespace;
    this.name = name;
  }

  /** In a new namespace, unless one is given. */
  static async create(
    local: Admin,
    { namespace, name = 'edge', spec }: { namespace?: string; name?: string; spec?: object } = {},
  ): Promise<Registration> {
    const metadata = { name, namespace: namespace ?? (await local.namespace()) };
    await local.client.create(registeredCluster, { ...header(registeredCluster, metadata), spec });
    return new Registration(local, metadata.namespace, name);
  }

  get(): Promise<RegisteredCluster | undefined> {
    return this.#local.client.get(registeredCluster, this);
  }

  /** The status, once it passes `check`. */
  async status(check: (status: Status) => unknown = () => true): Promise<Status> {
    const { status } = await this.#local.waitFor(
      registeredCluster,
      this,
      (each) => each.status && check(each.status),
    );
    return status ?? {};
  }

  /** The name of its ManagedCluster, once that exists. */
  async cluster(): Promise<string> {
    return (await this.status(({ managedClusterUID }) => managedClusterUID)).managedClusterName ?? '';
  }

  /** Waits for a condition to have this reason. */
  reaches(reason: string, type = 'Ready'): Promise<Condition> {
    return this.#local.condition(registeredCluster, this, { type, reason });
  }

  /** The decoded keys of Secret `<name>-<suffix>`; none if it does not exist. */
  async secret(suffix: 'import' | 'cluster-secret' | 'argocd'): Promise<Record<string, string>> {
    const name = { namespace: this.namespace, name: `${this.name}-${suffix}` };
    const { data = {} } = (await this.#local.client.get(kinds.Secret, name)) ?? {};
    return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, fromBase64(value)]));
  }

  async kubeconfig(): Promise<string> {
    return (await this.secret('cluster-secret'))['kubeconfig'] ?? '';
  }

  async patch(patch: object): Promise<void> {
    await this.#local.client.patch(registeredCluster, this, patch);
  }

  annotate(key: string, value: string): Promise<void> {
    return this.patch({ metadata: { annotations: { [key]: value } } });
  }

  events(): Promise<string[]> {
    return this.#local.events(this);
  }

  /** Asks for its deletion, and does not wait. */
  async delete(): Promise<void> {
    const resource = await this.get();
    if (resource) await this.#local.client.delete(registeredCluster, resource);
  }
}
