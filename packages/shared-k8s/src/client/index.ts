export { ApiError } from './api-error.ts';
export type { Client } from './client.ts';
export { fromFiles, fromText } from './kubeconfig.ts';
